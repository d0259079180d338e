"""Gives a new home the bundled flights and crews, so that there is something to try at once."""

from semwire.home import Home

FIT_SECONDS = 12

_UNFINISHED = "sample-unfinished"  # This file outlives a fit that was interrupted.


def needs_sample(home: Home) -> bool:
    with home.log() as log:
        return log.is_empty() or ((home.path / _UNFINISHED).exists() and not log.model("prior"))


def fit_sample(home: Home) -> str:
    """Fit the sample, with the names of its later facts declared, and return the new version."""
    from semwire import samples
    from semwire.fitting import fit  # It is slow to import, and most starts do not need it.

    flights, crew = samples.flights(), samples.crew()
    names = {name for fact in flights.held_out for name in fact.entities if name}
    (home.path / _UNFINISHED).touch()
    facts, roles = flights.known + crew.known, flights.roles | crew.roles
    fitted = fit(
        home, facts, names=names, roles=roles, aliases=flights.aliases, seconds=FIT_SECONDS
    )
    (home.path / _UNFINISHED).unlink()
    return fitted.version
