"""Phrases that notes and error messages share."""

import difflib
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """Put a number before a noun whose plural is regular.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence to append to an error, or nothing if no known name is close.

    >>> did_you_mean("Flihgt", ["crew", "flight"])
    " Did you mean 'flight'?"
    >>> did_you_mean("match", ["crew", "flight"])
    ''
    """
    spellings = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), spellings, n=1, cutoff=0.7)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""
