"""Tables of separated values with a header, where each row is a fact."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.files.columns import folded, position_of, role_names
from semwire.files.contents import FactFile
from semwire.files.source import Row, Source

SEPARATORS = "\t,;|"
LINES_INSPECTED = 100
TOTALS = {"total", "totals", "grand total", "sum"}


class Header(NamedTuple):
    """Where a table starts, and how its lines are cut into cells."""

    separator: str
    line: int
    cells: list[str]


def table_in(source: Source, relation: str, columns: Sequence[str] | None) -> FactFile:
    """Make a fact of each row below the header, from the given columns or else all named ones."""
    if not source.text.strip():
        return FactFile([])
    header = _header_with(columns, source) if columns else _likeliest_header(source)
    roles = role_names(columns or header.cells, source)
    positions = [position_of(role, header.cells, source, header.line) for role in roles]
    facts = []
    for line, cells in _body(source, header):
        entities = source.names([cells[at] for at in positions], line)
        if any(entities):
            facts.append(Fact(relation, entities))
        else:
            source.remark("skipped, since every chosen column is empty", line)
    return FactFile(facts, {Relation(relation, len(roles)): roles}, notes=source.notes)


def likeliest_separator(source: Source) -> str:
    """Choose the separator that cuts the largest share of rows into the same number of cells."""

    def regularity(separator: str) -> tuple[float, int]:
        widths = Counter(len(cells) for _, cells in _first_rows(source, separator))
        shares = [(rows / widths.total(), width) for width, rows in widths.items() if width > 1]
        return max(shares, default=(0, 0))

    usual = "\t" if source.suffix == ".tsv" else ","
    return max([usual, *SEPARATORS], key=regularity)


def _rows(source: Source, separator: str) -> Iterator[Row]:
    """Cut the file into rows. Tab-separated files often hold quotes that are only text."""
    if separator == "\t" and '"' in source.text:
        try:
            return iter(list(source.rows(separator)))
        except InvalidInputError:
            return source.rows(separator, quoted=False)
    return source.rows(separator)


def _first_rows(source: Source, separator: str) -> list[Row]:
    """Cut the top of the file into rows on trial, overlooking the quotes that do not fit."""
    lines = source.text.split("\n", LINES_INSPECTED)[:LINES_INSPECTED]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise source.error(str(error), start) from error
    return [(line, cells) for line, cells in rows if _filled(cells)]


def _header_with(columns: Sequence[str], source: Source) -> Header:
    """Find the first row that names the most of these columns, under any separator."""
    wanted = set(map(folded, columns))

    def matches(header: Header) -> int:
        return len(wanted.intersection(map(folded, header.cells)))

    headers = [
        Header(separator, line, cells)
        for separator in SEPARATORS
        for line, cells in _first_rows(source, separator)
    ]
    best = max(headers, key=matches, default=None)
    return best if best and matches(best) else _likeliest_header(source)


def _likeliest_header(source: Source) -> Header:
    """Find the first row that is as wide as the table. Above it, only titles may stand."""
    separator = likeliest_separator(source)
    rows = _first_rows(source, separator)
    if not rows:
        raise source.error(f"there is no header in its first {LINES_INSPECTED} lines")
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width))
    width = max(_filled(cells) for _, cells in rows if len(cells) == usual)
    line, cells = next(dropwhile(lambda row: _filled(row[1]) < min(width, 2), rows))
    is_index = not cells[0].strip()  # pandas and R write row numbers under no name.
    if _filled(cells) + is_index < width:
        raise source.error(
            f"this row names {_filled(cells)} columns, but later rows fill {width}. "
            "If the header is further down, or has a blank, pick the columns with --columns.",
            line,
        )
    if is_index and _filled(cells) < width:
        source.remark("left out the first column, which has no name", line)
    return Header(separator, line, cells)


def _body(source: Source, header: Header) -> Iterator[Row]:
    """Yield the rows of data, each with a cell under every heading."""
    width = len(header.cells)
    named = max(at for at, heading in enumerate(header.cells) if heading.strip()) + 1
    last: Row = (0, [])
    for line, cells in _rows(source, header.separator):
        if line < header.line:
            source.remark("skipped, above the header", line)
        elif line == header.line:
            continue
        elif cells == header.cells:
            source.remark("skipped a repeat of the header", line)
        elif len(cells) < named or (len(cells) > width and _filled(cells[width:])):
            advice = (
                f"Put quotes around a value that holds {header.separator!r}."
                if len(cells) > width
                else "Complete the row, or remove it if it is no data."
            )
            raise source.error(
                f"the header has {named} columns, but this row has {len(cells)}. {advice}", line
            )
        else:
            yield (last := (line, cells))
    if last[1] and folded(last[1][0]).rstrip(":") in TOTALS:
        source.remark("read as a fact, though it looks like a row of totals", last[0])


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
