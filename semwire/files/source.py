"""A file's text, and the ways to tell its owner about one of its lines."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import checked_name
from semwire.wording import counted

MAX_FILE_BYTES = 1 << 30
LINES_LISTED = 5
QUOTED_CELLS = re.compile(r'"[^\t\n]*"\t"[^\t\n]*"')  # As R and some spreadsheets write them.

Row = tuple[int, list[str]]
"""The line that a row starts on, counted from 1, and its cells."""


class Names(dict[str, str | None]):
    """Maps a cell to its name, or to None if it is blank. Each distinct cell is checked once."""

    def __missing__(self, cell: str) -> str | None:
        text = cell.strip()
        name = self[cell] = checked_name(text) if text else None
        return name


class Source:
    """One input file, held as text with `\\n` for every line end."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.label = "standard input" if str(path) == "-" else str(path)
        self.suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        self.text = self._decoded(self._bytes()).replace("\r\n", "\n").replace("\r", "\n")
        self._names = Names()
        self._remarks: dict[str, list[int]] = defaultdict(list)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that are not blank, each after its number."""
        numbered = enumerate(self.text.split("\n"), 1)
        return ((number, line) for number, line in numbered if line and not line.isspace())

    def rows(self, separator: str, *, quoted: bool = True) -> Iterator[Row]:
        """Yield the rows that are not blank. A quoted cell may hold separators and line ends."""
        reader = csv.reader(
            io.StringIO(self.text),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        start = 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise self.error(f"a quote is misplaced or never closed ({error})", start) from error

    def tabbed(self) -> Iterator[Row]:
        """Cut lines at their tabs. Quotes are text, unless the file starts with quoted cells."""
        if QUOTED_CELLS.match(self.text):
            return self.rows("\t")
        return ((number, line.split("\t")) for number, line in self.lines())

    def replace(self, old: str, new: str, remark: str) -> None:
        """Mend the text, and remark on each line that changes."""
        if old in self.text:
            self._remarks[remark] += [line for line, text in self.lines() if old in text]
            self.text = self.text.replace(old, new)

    def json(self, text: str, line: int = 1, **options: Any) -> Any:
        """Parse a part of the file that starts on the given line."""
        try:
            return json.loads(text, **options)
        except json.JSONDecodeError as error:
            raise self.error(f"not JSON: {error.msg}", line + error.lineno - 1) from error
        except (RecursionError, ValueError) as error:
            raise self.error(f"unreadable JSON: {error}", line) from error

    def names(self, cells: Iterable[str], line: int | None) -> tuple[str | None, ...]:
        """Trim, normalize and check a line's cells. A blank one becomes None."""
        try:
            return tuple(map(self._names.__getitem__, cells))
        except InvalidInputError as error:
            raise self.error(str(error), line) from error

    def error(self, cause: str, line: int | None = None) -> InvalidInputError:
        return InvalidInputError(f"{self.label}{f', line {line}' if line else ''}: {cause}")

    def remark(self, what: str, line: int) -> None:
        """Record something that the owner should hear of. Equal remarks make one note."""
        self._remarks[what].append(line)

    @property
    def notes(self) -> list[str]:
        return [
            f"{self.label}, {_listed(lines)}: {what}."
            for what, lines in self._remarks.items()
            if lines
        ]

    def _bytes(self) -> bytes:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            with sys.stdin.buffer if str(self.path) == "-" else opener(self.path, "rb") as stream:
                data: bytes = stream.read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"cannot be read: {getattr(error, 'strerror', 0) or error}") from error
        if len(data) > MAX_FILE_BYTES:
            raise TooLargeError(f"{self.label} holds over {MAX_FILE_BYTES:,} bytes: split it")
        return data

    def _decoded(self, data: bytes) -> str:
        try:
            return data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            cause = "this is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'."
            raise self.error(cause, line) from error


def _listed(lines: list[int]) -> str:
    if len(lines) == 1:
        return f"line {lines[0]}"
    first = ", ".join(map(str, lines[:LINES_LISTED]))
    if len(lines) <= LINES_LISTED:
        return f"lines {first}"
    return f"{counted(len(lines), 'line')} ({first}, …)"
