"""Matching the columns that a user asks for with those that a table has."""

import unicodedata
from collections.abc import Sequence

from semwire.facts import MAX_ARITY
from semwire.files.source import Source
from semwire.wording import did_you_mean


def folded(heading: str) -> str:
    """Reduce a heading to what tells it from others: not its case, accents' form or spacing.

    >>> folded(" Home  Team") == folded("home_team")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", heading).casefold().replace("_", " ").split())


def position_of(column: str, header: Sequence[str], source: Source, line: int) -> int:
    """Find a column in a header. Its exact spelling wins over one that is equal when folded."""
    matches = [at for at, heading in enumerate(header) if heading.strip() == column] or [
        at for at, heading in enumerate(header) if folded(heading) == folded(column)
    ]
    if not matches:
        named = [heading.strip() for heading in header if heading.strip()]
        raise source.error(
            f"there is no column {column!r}.{did_you_mean(column, named)} "
            f"The columns are: {', '.join(named)}",
            line,
        )
    if len(matches) > 1:
        raise source.error(f"{len(matches)} columns are named {column!r}: rename one", line)
    return matches[0]


def role_names(columns: Sequence[str], source: Source) -> tuple[str, ...]:
    """Turn the chosen columns into the roles of a relation."""
    roles = tuple(filter(None, source.names(columns, None)))
    if len(roles) > MAX_ARITY:
        raise source.error(
            f"{len(roles)} columns, but a fact has up to {MAX_ARITY}: pick some with --columns"
        )
    return roles
