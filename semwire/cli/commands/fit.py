"""`semwire fit`."""

import math
from pathlib import Path

import click

from semwire.cli.display import note, notes, print_json, progress, say
from semwire.cli.options import INPUT_FILE, home_option, json_option, table_options
from semwire.errors import InvalidInputError
from semwire.wording import counted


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
    from semwire.files import read_facts, read_groups, read_names
    from semwire.fitting import fit, fit_plain_groups
    from semwire.home import Home

    if math.isnan(minutes):
        raise InvalidInputError("--minutes is not a number")
    names = read_names(entities) if entities else []
    if groups:
        if relation or columns:
            raise InvalidInputError("--groups reads one group a line, not a table's columns")
        plain = read_groups(file)
        notes(plain.notes + (["--valid is not used with --groups."] if valid else []))
        with progress("Learning which cliques are groups"):
            fitted = fit_plain_groups(
                Home(home), plain.groups, names, seconds=60 * minutes, seed=seed
            )
    else:
        train = read_facts(file, relation, columns).gapless()
        held_out = read_facts(valid, relation, columns).gapless() if valid else None
        notes(train.notes + (held_out.notes if held_out else []))
        with progress("Storing facts") as bar:
            fitted = fit(
                Home(home),
                train.facts,
                held_out.facts if held_out else (),
                names + train.names,
                roles=train.roles,
                seconds=60 * minutes,
                seed=seed,
                device=device,
                report=bar.describe if click.get_text_stream("stderr").isatty() else note,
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
