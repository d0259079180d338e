"""`semwire reconstruct`."""

import gc
import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.cli.display import note, notes, print_json, print_lines
from semwire.cli.options import INPUT_FILE, home_option, json_option
from semwire.facts import Fact

if TYPE_CHECKING:
    from semwire.api.reconstruction import Hyperedge, ReconstructResponse
    from semwire.groups.reconstructor import Reconstructor


@click.command()
@click.argument("pairs", type=INPUT_FILE)
@home_option
@click.option(
    "--max-size",
    type=click.IntRange(2, 256),
    default=256,
    show_default=True,
    help="The most members that a group may have.",
)
@click.option(
    "--missing-rate",
    type=click.FloatRange(0, 0.5),
    help="The share of pairs that went unseen.  [default: judged from the pairs]",
)
@click.option(
    "--learned/--no-learned",
    default=True,
    help="Whether to use the prior that `semwire fit` learned.  [default: learned]",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 600, min_open=True),
    default=100,
    show_default=True,
    help="After this long, answer with the best groups so far.",
)
@click.option("--seed", type=click.IntRange(0, 2**63 - 1), default=0, show_default=True)
@click.option(
    "--hif",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the groups to this file, in the Hypergraph Interchange Format.",
)
@json_option
def command(
    pairs: Path,
    home: Path,
    max_size: int,
    missing_rate: float | None,
    learned: bool,
    seconds: float,
    seed: int,
    hif: Path | None,
    as_json: bool,
) -> None:
    """Recover the groups that PAIRS came from. No service needs to run.

    PAIRS has two names a line, then optionally a count and a confidence. Each line of the answer
    has a group's probability, its relation or '-', and its members.
    """
    from semwire.api.reconstruction import ReconstructRequest, reconstruct
    from semwire.files import read_pairs, write_hif

    if math.isnan(seconds) or math.isnan(missing_rate or 0):
        raise click.UsageError("--seconds and --missing-rate take a number")
    gc.disable()  # Millions of small objects and no cycles: collecting took a quarter of the time.
    click.get_current_context().call_on_close(gc.enable)
    file = read_pairs(pairs)
    notes(file.notes)
    ones, others, counts, confidences = zip(*file.pairs, strict=True)
    request = ReconstructRequest(
        pairs=[],
        max_size=max_size,
        seed=seed,
        seconds=seconds,
        missing_rate=missing_rate,
        learned=learned,
    )
    # The reader has checked these already, and there may be millions.
    request.pairs = list(zip(ones, others, strict=True))
    request.counts = list(counts) if max(counts) > 1 else []
    request.confidences = list(confidences)

    response = reconstruct(_reconstructor(home), request)
    if response.cut_short:
        note("The search was cut short. These are the best groups that it had found.")
    if hif:
        weights = [edge.probability for edge in response.hyperedges]
        write_hif(hif, map(_as_edge, response.hyperedges), weights=weights)
    if as_json:
        print_json(response)
    else:
        _show(response)


def _reconstructor(home: Path) -> "Reconstructor":
    from semwire.errors import NotFoundError
    from semwire.groups.reconstructor import Reconstructor
    from semwire.home import Home
    from semwire.knowledge.base import KnowledgeBase

    try:
        with Home(home).log(create=False) as log:
            replica = log.replica(["groups"])
    except NotFoundError:
        note(f"{home} has no knowledge base, so the fewest groups that explain the pairs win.")
        return Reconstructor(KnowledgeBase())
    return Reconstructor(replica.knowledge, replica.models.get("groups"))


def _as_edge(edge: "Hyperedge") -> Fact | list[str]:
    return Fact(edge.relation, tuple(edge.entities)) if edge.relation else edge.entities


def _show(response: "ReconstructResponse") -> None:
    print_lines(
        [f"{edge.probability:.3f}", edge.relation or "-", *edge.entities]
        for edge in response.hyperedges
    )
    note(
        f"{len(response.hyperedges):,} groups after {len(response.log_posterior)} sweeps, "
        f"which accepted {response.acceptance_rate:.0%} of their proposals."
    )
