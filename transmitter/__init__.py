"""The transmitter service: `python -m transmitter`."""
