"""Files of groups: hyperedges with no order and no relation."""

from collections.abc import Iterable
from pathlib import Path

from semwire.files import hif
from semwire.files.contents import GroupFile
from semwire.files.source import Row, Source
from semwire.files.tables import likeliest_separator


def read_groups(path: str | Path) -> GroupFile:
    """Read one group a line, or the edges of a HIF file.

    Spaces or tabs separate the members. Names may hold spaces in a file that has tabs between
    them, or in a `.csv` file.
    """
    source = Source(path)
    if hif.holds_hif(source):
        return hif.groups_in(source)
    groups = [
        tuple(dict.fromkeys(filter(None, source.names(cells, line))))
        for line, cells in _rows(source)
    ]
    if not groups:
        raise source.error("it holds no groups")
    return GroupFile(groups, source.notes)


def _rows(source: Source) -> Iterable[Row]:
    if source.suffix == ".csv":
        return source.rows(likeliest_separator(source))
    lines = list(source.lines())
    for line, text in lines:
        if "\t" in text.strip() and any(" " in cell.strip() for cell in text.split("\t")):
            source.remark(
                "has both tabs and spaces, so only tabs separate names in this file", line
            )
            return source.tabbed()
    return ((line, text.split()) for line, text in lines)
