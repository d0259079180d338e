"""`semwire complete`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, print_json, print_table, say
from semwire.cli.options import home_option, json_option, typed_fact
from semwire.facts import Fact, checked_name

if TYPE_CHECKING:
    from semwire.api.completion import Result


@click.command()
@click.argument("relation")
@click.argument("entities", metavar="ENTITY...", nargs=-1, required=True)
@home_option
@click.option("--top-k", type=click.IntRange(1, 1000), default=10, show_default=True)
@click.option("--exclude", metavar="NAME", multiple=True, help="A name not to offer. Repeatable.")
@click.option("--explain", is_flag=True, help="Show the stored facts behind each candidate.")
@json_option
def command(
    relation: str,
    entities: tuple[str, ...],
    home: Path,
    top_k: int,
    exclude: tuple[str, ...],
    explain: bool,
    as_json: bool,
) -> None:
    """List the likeliest facts that fit one with gaps. No service needs to run.

    Write '?' for a gap, or for the relation:

        semwire complete flight UA UA1545 EWR '?' '?'
    """
    from semwire.api.completion import CompleteRequest, Query, complete
    from semwire.home import Home
    from semwire.inference.completion import Completer
    from semwire.inference.prior import Prior

    fact = typed_fact([relation, *entities])
    query = Query(
        relation=None if fact.relation == "?" else fact.relation,
        entities=list(fact.entities),
        exclude=[checked_name(name.strip()) for name in exclude],
    )
    with Home(home).log(create=False) as log:
        replica = log.replica(["prior"])
    completer = Completer(Prior(replica.knowledge, replica.models.get("prior")))
    response = complete(completer, CompleteRequest(queries=[query], top_k=top_k, explain=explain))
    if as_json:
        print_json(response)
    else:
        _show(response.results[0])


def _show(result: "Result") -> None:
    close = {suggestion.name: suggestion.did_you_mean[0] for suggestion in result.suggestions}
    for name in result.unknown_entities:
        hint = f" Did you mean {close[name]!r}?" if name in close else ""
        note(f"{name!r} is unknown, so it gives no evidence.{hint}")
    if not result.candidates:
        say("No name is left to offer.")
        return
    rows = []
    for candidate in result.candidates:
        fact = Fact(candidate.relation, tuple(candidate.entities))
        rows.append([f"{candidate.probability:.1%}", "yes" if candidate.known else "", str(fact)])
        rows += [["", "", f"  from {Fact(s.relation, (*s.entities,))}"] for s in candidate.support]
    print_table(["Probability", "Stored", "Fact"], rows)
