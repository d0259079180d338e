"""How commands speak: results on standard output, notes and progress on standard error.

Names come from users and from the far end of a link. They are shown as text, and are never read
as markup or as a terminal's escape codes. `rich` is imported on use, to keep `--help` quick.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from semwire.facts import Fact

if TYPE_CHECKING:
    from rich.progress import Progress

    from semwire.api.messages import ArrivedFact

CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
NUMBER = re.compile(r"[-+]?[\d,.]*\d ?[%x×]?|")
UNLIMITED_WIDTH = 100_000


def printable(text: str) -> str:
    r"""Spell out the characters that would command a terminal. Line ends stay.

    >>> print(printable("\x1b[2Jcafé"))
    \x1b[2Jcafé
    """
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def say(text: str = "") -> None:
    """Print a part of the result."""
    click.echo(printable(text))


def note(text: str) -> None:
    """Tell the user something that is no part of the result."""
    click.echo(printable(text), err=True)


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        note(text)


def print_json(data: Any) -> None:
    """Print plain data, or a pydantic model as the REST API would answer with it."""
    click.echo(json.dumps(data, default=lambda model: model.model_dump(mode="json")))


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Print aligned columns, with numbers on the right. A long cell wraps, and is never cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(str(cell)).replace("\n", r"\n") for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, header in enumerate(headers):
        is_numeric = all(NUMBER.fullmatch(row[at]) for row in cells if at < len(row))
        justify: Any = "right" if is_numeric else "left"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    if title:
        say(title)
    console = Console()
    if not console.is_terminal:
        console.width = UNLIMITED_WIDTH
    console.print(table)


def print_facts(rows: Iterable[tuple[Fact, Sequence[str], Mapping[str, str]]]) -> None:
    """Print facts under their roles' names, with remarks. Each run of a relation is a table."""
    for number, (relation, run) in enumerate(groupby(rows, key=lambda row: row[0].signature)):
        facts, roles, remarks = zip(*run, strict=True)
        headers = roles[0] or [str(at + 1) for at in range(relation.arity)]
        if number:
            say()
        print_table(
            ["relation", *headers, *remarks[0]],
            (
                [relation.name, *(name or "?" for name in fact.entities), *said.values()]
                for fact, said in zip(facts, remarks, strict=True)
            ),
        )


def print_arrived(facts: Sequence["ArrivedFact"]) -> None:
    """Print received facts. A name that the receiver only inferred says so in its cell."""

    def marked(arrived: "ArrivedFact") -> Fact:
        guess = f" (guess, {arrived.probability or 0:.0%})"
        slots = enumerate(arrived.entities)
        names = (f"{name}{guess}" if at in arrived.inferred else name for at, name in slots)
        return Fact(arrived.relation, tuple(names))

    print_facts(
        (
            marked(fact),
            fact.roles,
            {"confidence": "lost" if fact.lost else f"{fact.confidence:.3f}"},
        )
        for fact in facts
    )


def print_lines(rows: Iterable[Sequence[str]]) -> None:
    """Print tab-separated lines for another command to read."""
    for row in rows:
        click.echo("\t".join(printable(cell).replace("\n", r"\n") for cell in row))


class Bar:
    """One piece of work in progress."""

    def __init__(self, display: "Progress", description: str, total: float | None) -> None:
        self._display = display
        self._task = display.add_task(printable(description), total=total)

    def advance(self, steps: float = 1) -> None:
        self._display.advance(self._task, steps)

    def reach(self, done: float) -> None:
        self._display.update(self._task, completed=done)

    def describe(self, description: str) -> None:
        self._display.update(self._task, description=printable(description))


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Bar]:
    """Show a bar while the block runs, if standard error is a terminal."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as display:
        yield Bar(display, description, total)
