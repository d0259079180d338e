"""Each command works on a scratch copy of a fitted home, with real processes on loopback."""

import os
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.production import ingestion, propagation, size, soak
from benchmarks.production.kills import kill_repeatedly
from semwire.facts import Fact
from semwire.home import Home


@click.group(context_settings={"show_default": True})
@click.argument("home", type=click.Path(exists=True, file_okay=False))
@click.pass_context
def main(context: click.Context, home: str) -> None:
    """Measure the services on a scratch copy of HOME, which `semwire fit` has made."""
    if os.getenv("SEMWIRE_DATABASE_URL"):
        raise click.UsageError("Unset SEMWIRE_DATABASE_URL, or that database would be written to.")
    scratch = context.with_resource(tempfile.TemporaryDirectory())
    context.obj = shutil.copytree(home, Path(scratch, "home"))


@main.command("soak")
@click.option("--seconds", default=600)
@click.option("--snr", default=10.0)
@click.pass_obj
def run_soak(home: Path, seconds: int, snr: float) -> None:
    """Mixed load at 70% of capacity, then at three times capacity."""
    for line in soak.soak(home, seconds, snr):
        print(line, flush=True)


@main.command("kills")
@click.option("--kills", default=100)
@click.pass_obj
def run_kills(home: Path, kills: int) -> None:
    """SIGKILL kb_sync while it takes deltas."""
    print(kill_repeatedly(home, kills))


@main.command("propagation")
@click.option("--replicas", default=3)
@click.option("--deltas", default=1000)
@click.pass_obj
def run_propagation(home: Path, replicas: int, deltas: int) -> None:
    """The time from a delta to a changed completion at every replica."""
    print(propagation.at_replicas(home, _facts_in(home), replicas, deltas))


@main.command("ingestion")
@click.option("--batches", default=200)
@click.option("--batch", default=2000)
@click.pass_obj
def run_ingestion(home: Path, batches: int, batch: int) -> None:
    """New facts made durable each second."""
    print(f"{ingestion.facts_per_second(home, _facts_in(home), batches, batch):,.0f} facts/s")


@main.command("size")
@click.option("--facts", default=4_000_000)
@click.option("--queries", default=500)
@click.pass_obj
def run_size(home: Path, facts: int, queries: int) -> None:
    """A receiver's costs on the home as it is, and once it has grown."""
    print(size.costs(home, queries), flush=True)
    size.grow(home, facts)
    print(size.costs(home, queries))


def _facts_in(home: Path) -> list[Fact]:
    with Home(home).log(create=False) as log:
        return list(log.load())


if __name__ == "__main__":
    main()
