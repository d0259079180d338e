"""CSV that a spreadsheet shows as text and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@－＝＋＠]")
NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|-")


def defused(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula. Numbers stay.

    >>> [defused(cell) for cell in ["=1+1", "@home", "-3.5", "007"]]
    ["'=1+1", "'@home", '-3.5', '007']
    """
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """Write rows as RFC 4180 has it, with every cell defused."""
    text = io.StringIO()
    csv.writer(text).writerows(map(defused, row) for row in rows)
    return text.getvalue()
