"""`semwire send`: a typed fact, or a file of any length, across the link."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from semwire.cli import display
from semwire.cli.options import checked_id, home_option, json_option, table_options, typed_fact
from semwire.errors import InvalidInputError, UnavailableError
from semwire.facts import MAX_FACTS_PER_MESSAGE, Fact
from semwire.wording import counted

if TYPE_CHECKING:
    from semwire.client import Client

USAGE = "give one FILE, or a RELATION and its entities as separate words"


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="FILE | RELATION ENTITY…")
@table_options
@click.option("--fill", is_flag=True, help="Have the receiver guess a file's empty cells.")
@click.option("--pairs", is_flag=True, help="FILE holds pairs, for the receiver to make groups of.")
@click.option("--learn", is_flag=True, help="Add verified facts to the knowledge base.")
@click.option(
    "--id",
    "name",
    metavar="ID",
    callback=checked_id,
    help="Name the transfer. A new name sends a file again.  [default: made from its contents]",
)
@click.option(
    "--symbols-per-fact",
    type=click.IntRange(1),
    metavar="N",
    help="Send one shot at this budget. With no check word, it is never verified.",
)
@click.option(
    "--message-size",
    type=click.IntRange(1, MAX_FACTS_PER_MESSAGE),
    default=256,
    show_default=True,
    metavar="N",
    help="The facts in each message of a file.",
)
@home_option
@json_option
def command(
    words: tuple[str, ...],
    relation: str | None,
    columns: list[str] | None,
    fill: bool,
    pairs: bool,
    name: str | None,
    message_size: int,
    home: Path,
    as_json: bool,
    **options: Any,
) -> None:
    """Send a fact or a file through the running services.

    In a typed fact, ? is a gap for the receiver to fill. A file goes in numbered messages: after
    an interruption, the same command sends only the rest. An unverified message is a failure.

    \b
      semwire send flight UA UA1545 EWR '?' N14228
      semwire send matches.csv --relation match --columns city,home_team,away_team
    """
    from semwire.client import Client

    is_typed = len(words) > 1
    if is_typed and (relation or columns or pairs or _is_data_file(words[0])):
        raise click.UsageError(USAGE)
    if not (is_typed or words[0] == "-" or Path(words[0]).exists()):
        raise click.UsageError(f"there is no file {display.printable(words[0])}: {USAGE}")
    if pairs and (relation or columns or options["learn"]):
        raise click.UsageError("--pairs goes with none of --relation, --columns and --learn")

    with Client(home) as client:
        if is_typed:
            verified = _send_fact(client, typed_fact(words), as_json, id=name, **options)
        elif pairs:
            verified = _send_pairs(client, words[0], as_json, name, options["symbols_per_fact"])
        else:
            facts = _facts_in(words[0], relation, columns, home)
            verified = _send_file(client, facts, as_json, name, message_size, fill=fill, **options)
    if not verified:
        raise click.ClickException(
            "unverified, as every one-shot message is: `semwire received --unverified` shows it"
            if options["symbols_per_fact"]
            else "unverified: the channel was too poor. Run the same command to try again."
        )


def _is_data_file(word: str) -> bool:
    return bool(Path(word).suffix) and len(word) < 256 and Path(word).is_file()


def _send_fact(client: "Client", fact: Fact, as_json: bool, **options: Any) -> bool:
    _note_strangers(client, fact)
    sent = client.send([fact], **options)
    message = client.message(sent.id)
    if as_json:
        display.print_json(sent.model_dump() | {"facts": message.facts})
    else:
        display.print_arrived(message.facts)
        cost = f"{counted(sent.channel_uses, 'channel use')} in {counted(sent.rounds, 'round')}"
        display.say(f"\n{sent.status.capitalize()}: {cost}.")
    return sent.status == "verified"


def _note_strangers(client: "Client", fact: Fact) -> None:
    """Say which names are new to the receiver, since a new name is often a mistyped one."""
    probes = [Fact(fact.relation, (None, *fact.entities[1:]))]
    probes.append(Fact(fact.relation, (*fact.entities[:-1], None)))
    try:
        results = client.complete(probes, top_k=1).results
    except InvalidInputError as error:
        display.note(f"Sending a new relation: {error}")
        return
    close = {hint.name: hint.did_you_mean for result in results for hint in result.suggestions}
    for name in dict.fromkeys(name for result in results for name in result.unknown_entities):
        hint = f" Did you mean {close[name][0]!r}?" if close.get(name) else ""
        display.note(f"{name!r} is new to the receiver, and will be spelled out.{hint}")


def _send_pairs(
    client: "Client", path: str, as_json: bool, name: str | None, symbols_per_fact: int | None
) -> bool:
    from semwire.files import read_pairs

    contents = read_pairs(path)
    display.notes(contents.notes)
    if any(pair[2:] != (1, 1) for pair in contents.pairs):
        display.note("Only the names cross the link: counts and confidences stay behind.")
    with display.progress(f"Sending {counted(len(contents.pairs), 'pair')}"):
        names = [(pair.first, pair.second) for pair in contents.pairs]
        sent = client.send_pairs(names, id=name, symbols_per_fact=symbols_per_fact)
        groups = client.message(sent.id).hyperedges
    if as_json:
        display.print_json(sent.model_dump() | {"hyperedges": groups})
    else:
        display.print_table(
            ["relation", "group", "probability"],
            ([g.relation or "", ", ".join(g.entities), f"{g.probability:.2f}"] for g in groups),
        )
        display.say(f"\n{sent.status.capitalize()}: {counted(sent.channel_uses, 'channel use')}.")
    return sent.status == "verified"


def _facts_in(path: str, relation: str | None, columns: list[str] | None, home: Path) -> list[Fact]:
    from semwire.cli.known_columns import as_known_in
    from semwire.files import read_facts

    contents = as_known_in(home, read_facts(path, relation, columns))
    display.notes(contents.notes)
    if not contents.facts:
        raise InvalidInputError(f"{path} holds no facts")
    return contents.facts


def _send_file(
    client: "Client", facts: list[Fact], as_json: bool, name: str | None, size: int, **options: Any
) -> bool:
    from semwire.client.transfer import Transfer

    transfer = Transfer(client, facts, name=name, message_size=size, **options)
    with display.progress(f"Sending {counted(len(facts), 'fact')}", len(facts)) as bar:
        try:
            report = transfer.run(on_progress=bar.reach)
        except (KeyboardInterrupt, UnavailableError):
            display.note("Interrupted. The same command will send only what has not arrived.")
            raise
    if as_json:
        display.print_json(report)
        return report.status == "verified"

    if report.already_delivered:
        display.say(f"{counted(report.already_delivered, 'fact')} had arrived before.")
    if report.sent:
        display.say(
            f"Sent {counted(report.sent, 'fact')} in {counted(report.channel_uses, 'channel use')}"
            f" ({report.channel_uses / report.sent:.1f} a fact)."
        )
    else:
        display.note("Nothing was left to send. To send it all again, give a new --id.")
    display.say(f"{report.verified:,} of {counted(report.facts, 'fact')} verified.")
    display.note(f"To get them back: semwire received --csv --message {report.id}")
    return report.status == "verified"
