"""The simulated radio channel: one impairment a file, applied in order by `Channel`."""
