"""`semwire kb`: works on the log itself. It needs no service, and those that run follow it."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, notes, print_json, print_table, say
from semwire.cli.options import INPUT_FILE, home_option, json_option, table_options, typed_fact
from semwire.errors import InvalidInputError
from semwire.home import Home
from semwire.wording import counted

if TYPE_CHECKING:
    from semwire.files import FactFile
    from semwire.knowledge.exchange import Site

facts_argument = click.argument("words", metavar="FILE | RELATION ENTITY…", nargs=-1)
id_option = click.option("--id", help="A retry with the same id applies once.")


@click.group("kb")
def command() -> None:
    """Change, inspect, export and synchronise the knowledge base."""


@command.command()
@facts_argument
@table_options
@click.option("--entities", type=INPUT_FILE, help="Declare these names, one a line.")
@click.option("--aliases", type=INPUT_FILE, help="Declare aliases: a name a line, then its own.")
@id_option
@home_option
@json_option
def add(
    words: Sequence[str],
    relation: str | None,
    columns: list[str] | None,
    entities: Path | None,
    aliases: Path | None,
    id: str | None,
    home: Path,
    as_json: bool,
) -> None:
    """Add facts. They count as evidence at once, with no training."""
    from semwire.cli.known_columns import as_known_in
    from semwire.files import FactFile, read_aliases, read_names
    from semwire.knowledge.delta import Delta

    only_names = not words and (entities or aliases)
    given = FactFile([]) if only_names else _facts_given(words, relation, columns)
    given = as_known_in(home, given)
    notes(given.notes)
    names = given.names + (read_names(entities) if entities else [])
    delta = Delta.of(given.facts, names, given.roles, read_aliases(aliases) if aliases else {})
    with Home(home).log() as log:
        before = log.head()
        version = log.append(delta, id)
    if as_json:
        print_json({"version": str(version)})
    elif before.covers(version):
        say(f"Already applied, as version {version}.")
    else:
        say(f"Added {counted(len(given.facts), 'fact')}, as version {version}.")


@command.command()
@facts_argument
@table_options
@id_option
@home_option
@json_option
def remove(
    words: Sequence[str],
    relation: str | None,
    columns: list[str] | None,
    id: str | None,
    home: Path,
    as_json: bool,
) -> None:
    """Remove facts, however often they were seen. Their names stay."""
    from semwire.cli.known_columns import as_known
    from semwire.knowledge.delta import Delta

    given = _facts_given(words, relation, columns)
    with Home(home).log(create=False) as log:
        knowledge = log.load()
        given = as_known(given, knowledge)
        notes(given.notes)
        delta = Delta(remove=set(given.facts))
        version = log.append(delta, id)
    if absent := [fact for fact in delta.remove if not knowledge.count(fact)]:
        note(f"Not stored here: {counted(len(absent), 'fact')}, such as {min(absent)}.")
    removed = len(delta.remove) - len(absent)
    if as_json:
        print_json({"version": str(version), "removed": removed})
    else:
        say(f"Removed {counted(removed, 'fact')}, as version {version}.")


@command.command()
@home_option
@json_option
def status(home: Path, as_json: bool) -> None:
    """Show the version, the digest, and what the knowledge base holds."""
    with Home(home).log(create=False) as log:
        replica = log.replica()
    state = {
        "version": str(replica.version),
        "digest": replica.digest,
        "facts": len(replica.knowledge),
        "entities": len(replica.knowledge.entities),
        "relations": len(replica.knowledge.relations),
    }
    models = sorted(replica.models)
    if as_json:
        print_json(state | {"models": models})
        return
    for field, value in (state | {"models": ", ".join(models) or "none"}).items():
        say(f"{field:<10} {value}")


@command.command("log")
@click.option("-n", "--last", type=click.IntRange(1, 10**9), default=20, show_default=True)
@home_option
@json_option
def show_log(last: int, home: Path, as_json: bool) -> None:
    """List the latest deltas, newest first."""
    from semwire.knowledge.history import History

    with Home(home).log(create=False) as log:
        latest = History(log).latest(last)
    epoch = datetime.fromtimestamp(0, UTC)
    headers = ["time", "origin", "id", "added", "removed", "version"]
    rows = [
        [
            f"{epoch + timedelta(microseconds=stamp.clock):%Y-%m-%dT%H:%M:%SZ}",
            *(stamp.origin, stamp.id, len(delta.add.counts), len(delta.remove), version),
        ]
        for stamp, version, delta in latest
    ]
    if as_json:
        print_json([dict(zip(headers, row, strict=True)) for row in rows])
    else:
        print_table(headers, rows)


@command.command()
@click.option("--format", type=click.Choice(["jsonl", "hif"]), default="jsonl", show_default=True)
@home_option
def export(format: str, home: Path) -> None:
    """Print each fact as often as it was seen, in a form that `kb add` and `fit` read."""
    from semwire.files.hif import hif_text

    with Home(home).log(create=False) as log:
        knowledge = log.load()
    counts = enumerate(knowledge.table.counts.tolist())
    facts = (knowledge.fact(row) for row, count in counts for _ in range(count))
    if format == "hif":
        sys.stdout.write(hif_text(facts, knowledge.roles))
    else:
        sys.stdout.writelines(f"{json.dumps(fact._asdict())}\n" for fact in facts)


@command.command()
@home_option
def compact(home: Path) -> None:
    """Take a snapshot, and strike removed facts from the log. The content stays the same."""
    from semwire.knowledge.compaction import prune_history, take_snapshot

    with Home(home).log(create=False) as log:
        replica = log.replica(kinds=())
        take_snapshot(log, replica, entries_kept=0)
        prune_history(log)
    say(f"Compacted up to version {replica.version}.")


@command.command()
@click.argument("site", metavar="HOME | HOST:PORT")
@click.option("--token", envvar="SEMWIRE_PEER_TOKEN", show_envvar=True, help="The far token.")
@home_option
@json_option
def sync(site: str, token: str | None, home: Path, as_json: bool) -> None:
    """Exchange what differs with another home, or with the gRPC port of another kb_sync."""
    from semwire.knowledge.exchange import converge
    from semwire.knowledge.history import History

    with _reaching(site, token) as there, Home(home).log() as log:
        received, sent = exchanged = converge(History(log), there)
    if as_json:
        print_json(exchanged._asdict())
    else:
        say(f"Received {counted(received, 'delta')} and sent {sent:,}.")


@contextmanager
def _reaching(site: str, token: str | None) -> Iterator["Site"]:
    from pydantic import SecretStr

    from semwire.knowledge.history import History
    from semwire.serving.peer import BlockingPeer
    from semwire.serving.settings import Settings, read_settings
    from semwire.sync.remote import RemoteSite

    if Path(site).is_dir() or ":" not in site:
        with Home(site, database_url="").log(create=False) as log:
            yield History(log)
    elif "/" in site:
        raise InvalidInputError(f"{site} is no home. Give a kb_sync's gRPC address as HOST:PORT.")
    elif not token:
        raise InvalidInputError(f"set SEMWIRE_PEER_TOKEN to the token of {site}")
    else:
        settings = read_settings(Settings).model_copy(update={"token": SecretStr(token)})
        with closing(BlockingPeer("kb_sync", settings, site)) as peer:
            yield RemoteSite(peer)


def _facts_given(
    words: Sequence[str], relation: str | None, columns: list[str] | None
) -> "FactFile":
    from semwire.files import FactFile, read_facts

    if len(words) == 1:
        return read_facts(words[0], relation, columns).gapless()
    if not words or relation or columns or all(map(os.path.isfile, words)):
        raise click.UsageError("Give one file, or a relation and its entities.")
    return FactFile([typed_fact(words)])
