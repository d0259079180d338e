"""Gives a new home the bundled flights and crews, so that there is something to try at once."""

from semwire.home import Home

FIT_SECONDS = 8


def fit_sample_if_empty(home: Home) -> str:
    """Return the version of the home's knowledge base, after giving an empty one the sample."""
    with home.log() as log:
        if log.is_empty():
            _fit_sample(home)
        return str(log.head())


def _fit_sample(home: Home) -> None:
    from semwire import samples
    from semwire.fitting import fit  # It is slow to import, and a home with facts is spared that.

    flights, crew = samples.flights(), samples.crew()
    fit(home, flights.known + crew.known, roles=flights.roles | crew.roles, seconds=FIT_SECONDS)
