"""`semwire received`: the facts that have arrived, for people, spreadsheets and programs."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli import display
from semwire.cli.options import checked_id, home_option, json_option
from semwire.errors import InvalidInputError, NotFoundError
from semwire.wording import counted, did_you_mean

if TYPE_CHECKING:
    from semwire.api.messages import ListedFact
    from semwire.client import Client

ROWS_SHOWN = 40
ROWS_A_CALL = 64


@click.command()
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe for a spreadsheet.")
@click.option("--bom", is_flag=True, help="Start the CSV with the mark that tells Excel of UTF-8.")
@click.option("--hif", "as_hif", is_flag=True, help="Print the Hypergraph Interchange Format.")
@click.option("--relation", metavar="NAME", help="Only the facts of this relation.")
@click.option("--entity", metavar="NAME", help="Only the facts that hold this name.")
@click.option("--message", metavar="ID", callback=checked_id, help="Only this message or file.")
@click.option("--unverified", is_flag=True, help="Include best guesses at unverified messages.")
@click.option("--fill", is_flag=True, help="Guess the cells that arrived empty, and mark them.")
@home_option
@json_option
def command(
    as_csv: bool,
    bom: bool,
    as_hif: bool,
    relation: str | None,
    entity: str | None,
    message: str | None,
    unverified: bool,
    fill: bool,
    home: Path,
    as_json: bool,
) -> None:
    """List the verified facts that have arrived, in the order sent.

    \b
      semwire received --entity N14228
      semwire received --csv --relation match > matches.csv
    """
    if as_csv + as_hif + as_json > 1:
        raise click.UsageError("choose one of --csv, --hif and --json")
    if as_hif and (fill or unverified):
        raise click.UsageError("HIF holds only what was verified: drop --fill and --unverified")

    from semwire.client import Client

    with Client(home) as client, display.progress("Fetching"):
        facts = _matching(client, relation, entity, message)
        if not unverified:
            facts = _only_verified(facts)
        if fill:
            _fill(client, facts)

    if as_json:
        display.print_json({"facts": facts})
    elif as_csv:
        _print_csv(facts, bom)
    elif as_hif:
        from semwire.files.hif import hif_text

        roles = {fact.fact.signature: tuple(fact.roles) for fact in facts}
        click.echo(hif_text([fact.decoded for fact in facts], roles), nl=False)
    else:
        display.print_arrived(facts[-ROWS_SHOWN:])
        shown = f"The last {ROWS_SHOWN} of " if len(facts) > ROWS_SHOWN else ""
        display.note(f"{shown}{counted(len(facts), 'fact')}.{shown and ' For all, add --csv.'}")


def _matching(
    client: "Client", relation: str | None, entity: str | None, message: str | None
) -> list["ListedFact"]:
    facts = [
        fact
        for fact in client.received(relation=relation, entity=entity, message_prefix=message)
        if message is None or message in {fact.message_id, fact.message_id.rpartition(":")[0]}
    ]
    if facts or not (relation or entity or message):
        return facts
    recent = list(islice(client.received(), 10_000))
    hints = [
        did_you_mean(asked, known)
        for asked, known in [
            (relation, {fact.relation for fact in recent}),
            (entity, {name for fact in recent for name in fact.entities if name}),
            (message, {fact.message_id.partition(":")[0] for fact in recent}),
        ]
        if asked and asked not in known
    ]
    raise NotFoundError(f"no such fact has arrived.{''.join(hints)}")


def _only_verified(facts: list["ListedFact"]) -> list["ListedFact"]:
    verified = [fact for fact in facts if fact.status == "verified"]
    if doubtful := len(facts) - len(verified):
        display.note(f"Left out {counted(doubtful, 'unverified fact')}: see --unverified.")
    return verified


def _fill(client: "Client", facts: list["ListedFact"]) -> None:
    """Put the receiver's best guess in each gap that is still open."""
    by_relation = defaultdict(list)
    for arrived in facts:
        if arrived.fact.gaps and not (arrived.unknown or arrived.lost):
            by_relation[arrived.fact.signature].append(arrived)
    for rows in by_relation.values():
        with suppress(InvalidInputError):  # A relation that the knowledge base lacks has no guess.
            for start in range(0, len(rows), ROWS_A_CALL):
                _fill_batch(client, rows[start : start + ROWS_A_CALL])


def _fill_batch(client: "Client", rows: list["ListedFact"]) -> None:
    results = client.complete([arrived.fact for arrived in rows], top_k=1).results
    for arrived, result in zip(rows, results, strict=True):
        for best in result.candidates:
            arrived.inferred = list(arrived.fact.gaps)
            arrived.entities, arrived.probability = list(best.entities), best.probability


def _print_csv(facts: list["ListedFact"], bom: bool) -> None:
    from semwire.files.spreadsheet import csv_text, defused

    rows = list(_rows(facts)) if facts else []
    if changed := sum(defused(cell) != cell for row in rows for cell in row):
        display.note(f"Put ' before {counted(changed, 'cell')} that a spreadsheet would run.")
    text = csv_text(rows)
    if sys.stdout.isatty():
        display.say(text.replace("\r\n", "\n").rstrip("\n"))
    else:
        click.echo(text.encode("utf-8-sig" if bom else "utf-8"), nl=False)


def _rows(facts: list["ListedFact"]) -> Iterator[list[str]]:
    """Yield a header and a row for each fact. Further columns appear only where they are needed."""
    is_mixed = len({fact.fact.signature for fact in facts}) > 1
    has_guesses = any(fact.inferred for fact in facts)
    has_doubts = any(fact.status != "verified" for fact in facts)
    width = max(len(fact.entities) for fact in facts)
    roles = (not is_mixed and facts[0].roles) or [f"entity_{at + 1}" for at in range(width)]
    if is_mixed:
        display.note("Several relations have arrived. To get one, add --relation or --message.")

    yield (
        ["relation"] * is_mixed
        + roles
        + ["guessed", "guess_probability"] * has_guesses
        + ["status", "confidence"] * has_doubts
    )
    for fact in facts:
        names = [name or "" for name in fact.entities] + [""] * (width - len(fact.entities))
        guessed = ", ".join(roles[at] for at in fact.inferred)
        yield (
            [fact.relation] * is_mixed
            + names
            + [guessed, f"{fact.probability or 0:.3f}" if guessed else ""] * has_guesses
            + ["lost" if fact.lost else fact.status, f"{fact.confidence:.3f}"] * has_doubts
        )
