"""Files of names, and of other ways to say them."""

from pathlib import Path

from semwire.files.source import Source
from semwire.files.tables import likeliest_separator


def read_names(path: str | Path) -> list[str]:
    """Read one name a line. Each is listed once, in the order first seen."""
    source = Source(path)
    names = (source.names([text], line)[0] for line, text in source.lines())
    return list(dict.fromkeys(filter(None, names)))


def read_aliases(path: str | Path) -> dict[str, str]:
    """Map each alias to its name, from rows that hold a name and then its aliases."""
    source = Source(path)
    aliases: dict[str, str] = {}
    for line, cells in source.rows("\t" if "\t" in source.text else likeliest_separator(source)):
        name, *others = source.names(cells, line)
        if name is None or not any(others):
            raise source.error("expected a name, then its aliases, separated by tabs", line)
        for alias in filter(None, others):
            if aliases.setdefault(alias, name) != name:
                raise source.error(f"{alias!r} is already an alias of {aliases[alias]!r}", line)
    return aliases
