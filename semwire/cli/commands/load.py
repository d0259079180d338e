"""`semwire load`: a load test of running services."""

from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, print_json, print_table
from semwire.cli.options import home_option, json_option
from semwire.wording import counted

if TYPE_CHECKING:
    from semwire.load.report import Report

KINDS = ("send", "complete", "reconstruct", "delta")


def _weights(_: click.Context, __: click.Parameter, text: str) -> dict[str, int]:
    weights = {}
    for part in text.split(","):
        kind, _sign, weight = (word.strip() for word in part.partition("="))
        if kind not in KINDS:
            raise click.BadParameter(f"{kind!r} is none of {', '.join(KINDS)}")
        if weight and not (weight.isdecimal() and len(weight) <= 6):
            raise click.BadParameter(f"the weight of {kind} must be a whole number, as in {kind}=3")
        weights[kind] = int(weight or 1)
    if not any(weights.values()):
        raise click.BadParameter("at least one weight must be above 0")
    return weights


@click.command("load", context_settings={"show_default": True})
@click.option("--seconds", type=click.IntRange(1, 86_400), default=10, help="How long to go on.")
@click.option(
    "--rate",
    type=click.IntRange(1, 100_000),
    help="Start this many calls a second. Without it, each client calls as fast as it is answered.",
)
@click.option(
    "--clients",
    type=click.IntRange(1, 4096),
    show_default="8, or 256 with --rate",
    help="How many calls may be open at once.",
)
@click.option(
    "--mix",
    default="send=2,complete=6,reconstruct=1,delta=1",
    callback=_weights,
    help="The kinds of call, with their weights.",
)
@click.option("--via", type=click.Choice(["grpc", "rest", "both"]), default="both")
@click.option(
    "--batch",
    type=click.IntRange(1, 10_000),
    default=8,
    help="Facts in each message, reconstruction and delta.",
)
@click.option("--seed", default=0)
@home_option
@json_option
def command(
    seconds: int,
    rate: int | None,
    clients: int | None,
    mix: dict[str, int],
    via: str,
    batch: int,
    seed: int,
    home: Path,
    as_json: bool,
) -> None:
    """Load the running services, and report throughput, latency, errors and wrong facts.

    Messages are made of stored facts, and their ids start with "load-". Deltas touch only the
    relation "semwire:load", whose facts are removed at the end. Exits with 1 on an error or a wrong
    fact, but not on a refusal.
    """
    import uvloop

    from semwire.home import Home
    from semwire.load.driver import Plan, run_load
    from semwire.load.jobs import sample_of
    from semwire.serving.endpoints import find_services

    settings = find_services(home)
    with Home(home).log(create=False) as log:
        facts = sample_of(log.load(), Random(seed))
    faces = ("grpc", "rest") if via == "both" else (via,)
    plan = Plan(seconds, clients or (256 if rate else 8), rate, mix, faces, batch, seed=seed)
    report = uvloop.run(run_load(plan, facts, settings))
    if as_json:
        print_json(report)
    else:
        _show(report)
    if report.total.errors or report.total.wrong_facts:
        raise SystemExit(1)


def _show(report: "Report") -> None:
    rows = [
        [
            name,
            f"{figures.answered:,}",
            f"{figures.per_second:,.1f}",
            *("" if ms is None else f"{ms:,.1f}" for ms in (figures.p50_ms, figures.p99_ms)),
            *(f"{count:,}" for count in (figures.refused, figures.errors, figures.wrong_facts)),
        ]
        for name, figures in (report.jobs | {"all": report.total}).items()
    ]
    headers = ["calls", "answered", "a second", "p50 ms", "p99 ms", "refused", "errors", "wrong"]
    print_table(headers, rows)
    if report.missed:
        note(f"{counted(report.missed, 'call')} fell due but never began: no client was free.")
    for error, count in report.commonest_errors.items():
        note(f"{count:,} × {error}")
