"""`semwire fit`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, notes, print_json, progress, say
from semwire.cli.options import INPUT_FILE, home_option, json_option, table_options
from semwire.errors import InvalidInputError
from semwire.facts import Relation
from semwire.wording import counted

if TYPE_CHECKING:
    from semwire.home import Home


@click.command()
@click.argument("file", type=INPUT_FILE)
@home_option
@table_options
@click.option(
    "--valid",
    type=INPUT_FILE,
    help="Facts that only tune and calibrate, and are not stored.  [default: a part of FILE]",
)
@click.option("--entities", type=INPUT_FILE, help="Names with no facts yet, one a line.")
@click.option("--aliases", type=INPUT_FILE, help="Other spellings: a name a line, then its own.")
@click.option("--groups", is_flag=True, help="Read one unordered group a line.")
@click.option(
    "--minutes",
    type=click.FloatRange(min=0, min_open=True, max=525_600),
    default=30,
    show_default=True,
    help="The most that training may take. It stops sooner once it gains nothing more.",
)
@click.option("--device", default="cpu", show_default=True, help="Where torch trains the scorer.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@json_option
def command(
    file: Path,
    home: Path,
    relation: str | None,
    columns: list[str] | None,
    valid: Path | None,
    entities: Path | None,
    aliases: Path | None,
    groups: bool,
    minutes: float,
    device: str,
    seed: int,
    as_json: bool,
) -> None:
    """Add the facts in FILE to the knowledge base, and train.

    FILE has one fact a line, tab-separated, relation first. Running services pick up the new
    model by themselves. If training is interrupted, the previous model stays.
    """
    from semwire.files import read_aliases, read_facts, read_groups, read_names
    from semwire.fitting import fit, fit_plain_groups
    from semwire.home import Home

    if math.isnan(minutes):
        raise InvalidInputError("--minutes is not a number")
    names = read_names(entities) if entities else []
    if groups:
        if relation or columns or aliases:
            raise InvalidInputError("--groups takes no --relation, --columns or --aliases")
        plain = read_groups(file)
        notes(plain.notes + (["--valid is not used with --groups."] if valid else []))
        with progress("Learning which cliques are groups"):
            fitted = fit_plain_groups(
                Home(home), plain.groups, names, seconds=60 * minutes, seed=seed
            )
    else:
        tables = [read_facts(path, relation, columns).gapless() for path in (file, valid) if path]
        spellings = read_aliases(aliases) if aliases else {}
        roles = _known_roles(Home(home)) if tables[0].roles else {}
        train, *held_out = (table.aligned(tables[0].roles | roles) for table in tables)
        notes(line for table in (train, *held_out) for line in table.notes)
        with progress("Storing facts") as bar:
            fitted = fit(
                Home(home),
                train.facts,
                [fact for table in held_out for fact in table.facts],
                names + train.names,
                roles=train.roles,
                aliases=spellings,
                seconds=60 * minutes,
                seed=seed,
                device=device,
                report=bar.describe if sys.stderr.isatty() else note,
            )
    if as_json:
        print_json(fitted._asdict())
        return
    learned = (
        counted(len(plain.groups), "group") if groups else counted(fitted.facts, "distinct fact")
    )
    say(f"Fitted {home} in {fitted.seconds:.0f} s: {learned}, {counted(fitted.names, 'name')}.")
    if fitted.bits_per_fact is not None:
        say(f"A held-out fact costs {fitted.bits_per_fact:.1f} bits.")


def _known_roles(home: "Home") -> dict[Relation, tuple[str, ...]]:
    with home.log() as log:
        return log.load().roles
