"""Options that several commands share."""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from semwire.facts import Fact

Command = TypeVar("Command", bound=Callable[..., Any])

home_option = click.option(
    "--home",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("~/.semwire").expanduser(),
    envvar="SEMWIRE_HOME",
    show_default="~/.semwire",
    help="The folder that holds the knowledge base, the models and the received messages.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")

INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


def _column_names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    if text is None:
        return None
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]
    if not names or not all(names):
        raise click.BadParameter("expected names between commas, such as origin,dest")
    return names


def checked_id(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    """The callback of an option that names a message."""
    if text is not None and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,119}", text):
        raise click.BadParameter("an id is a letter or digit, then up to 119 of these or . _ : -")
    return text


def table_options(command: Command) -> Command:
    """Add `--relation` and `--columns`, which `read_facts` takes as they come."""
    relation = click.option(
        "--relation",
        metavar="NAME",
        help="Read a table with a header (CSV, TSV or JSON Lines): each row is a fact of NAME.",
    )
    columns = click.option(
        "--columns",
        metavar="A,B,…",
        callback=_column_names,
        help="The table's columns that make a fact, in order.  [default: all]",
    )
    return relation(columns(command))


def typed_fact(words: Sequence[str]) -> Fact:
    """Make a fact of a relation and its entities as typed, where `?` is a gap.

    >>> print(typed_fact(["flight", "UA", "?"]).entities)
    ('UA', None)
    """
    relation, *entities = (word.strip() for word in words)
    return Fact.checked(relation, [None if word == "?" else word for word in entities])
