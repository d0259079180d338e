"""Files of pairs: two names a line, then optionally a count and a confidence."""

import math
from pathlib import Path

from semwire.files.columns import folded
from semwire.files.contents import Pair, PairFile
from semwire.files.source import Row, Source
from semwire.files.tables import likeliest_separator

MEASURES = ["count", "confidence"]
NAME_HEADINGS = [["source", "target"], ["from", "to"], ["first", "second"]]


def read_pairs(path: str | Path) -> PairFile:
    """Read pairs separated by tabs or, in a file with none, by commas, semicolons or spaces.

    A header is optional. It lets `count` (or `weight`) and `confidence` stand in any order.
    """
    source = Source(path)
    rows = _rows(source)
    measures = MEASURES
    if rows and _is_header(headings := [folded(cell) for cell in rows[0][1]]):
        header_line = rows[0][0]
        source.remark("skipped the header", header_line)
        measures = ["count" if heading == "weight" else heading for heading in headings[2:]]
        rows = rows[1:]
        for heading in filter(None, measures):
            if heading not in MEASURES:
                source.remark(f"ignored the column {heading!r}", header_line)
    pairs = []
    for line, cells in rows:
        pair = _pair(cells, measures, source, line)
        if pair.first == pair.second:
            source.remark("skipped, since a name is paired with itself", line)
        else:
            pairs.append(pair)
    if not pairs:
        raise source.error("it holds no pairs")
    return PairFile(pairs, source.notes)


def _rows(source: Source) -> list[Row]:
    if "\t" in source.text:
        return list(source.tabbed())
    separator = likeliest_separator(source)
    if separator in source.text:
        return list(source.rows(separator))
    return [(line, text.split()) for line, text in source.lines()]


def _is_header(headings: list[str]) -> bool:
    return headings[:2] in NAME_HEADINGS or not set(headings[2:]).isdisjoint([*MEASURES, "weight"])


def _pair(cells: list[str], measures: list[str], source: Source, line: int) -> Pair:
    first, second = source.names([*cells, ""][:2], line)
    if first is None or second is None or "".join(cells[2 + len(measures) :]).strip():
        raise source.error("expected two names, then optionally a count and a confidence", line)
    if len(cells) == 2:
        return Pair(first, second)

    given = {measure: cell.strip() for measure, cell in zip(measures, cells[2:], strict=False)}
    count, confidence = (_number(given.get(measure) or "1") for measure in MEASURES)
    if not (count >= 1 and count.is_integer()):
        raise source.error(f"the count {given['count']!r} is no whole number above 0", line)
    if not 0 < confidence <= 1:
        cause = f"the confidence {given['confidence']!r} is no number above 0 and up to 1"
        raise source.error(cause, line)
    return Pair(first, second, int(count), confidence)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
