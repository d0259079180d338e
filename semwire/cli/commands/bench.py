"""`semwire bench`: seeded experiments beside their baselines, as JSON and plots."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from semwire.bench.catalogue import EXPERIMENTS
from semwire.cli.display import note, print_json, print_table, say
from semwire.cli.options import json_option
from semwire.errors import InvalidInputError, UnavailableError

if TYPE_CHECKING:
    from semwire.bench.charts import Chart

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
INSTALL = "pip install 'semwire[bench]'"
WIDEST_TABLE = 12
EPILOG = "\b\nExperiments:\n" + "\n".join(
    f"  {name:<13}{experiment.summary}" for name, experiment in EXPERIMENTS.items()
)


@click.command(epilog=EPILOG, context_settings={"show_default": True})
@click.argument("data", type=FOLDER, required=False)
@click.option(
    "--only",
    "-e",
    type=click.Choice(list(EXPERIMENTS)),
    multiple=True,
    metavar="NAME",
    help="Run this experiment. May be repeated.  [default: all but all-queries]",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="semwire-bench",
    help="The folder for the JSON and the plots.",
)
@click.option("--home", type=FOLDER, help="A home already fitted to DATA's train.txt.")
@click.option("--nodes", type=FOLDER, help="A folder as `semwire classify` reads it.")
@click.option("--facts", type=click.IntRange(1), default=640, help="Test facts sent at each point.")
@click.option(
    "--blocks",
    type=click.IntRange(0),
    default=600,
    help="Blocks at each point of a coded baseline. 0 leaves those out.",
)
@click.option("--splits", type=click.IntRange(1), default=3, help="Splits of the nodes.")
@click.option(
    "--snr",
    "snrs_db",
    type=click.IntRange(-10, 20),
    multiple=True,
    default=[-6, 0, 10],
    metavar="DB",
    help="For uses and sizes. May be repeated.",
)
@click.option(
    "--minutes", type=click.FloatRange(0, min_open=True), default=1.0, help="To fit, with no home."
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0)
@json_option
def command(
    data: Path | None,
    only: tuple[str, ...],
    out: Path,
    home: Path | None,
    nodes: Path | None,
    facts: int,
    blocks: int,
    splits: int,
    snrs_db: tuple[int, ...],
    minutes: float,
    seed: int,
    as_json: bool,
) -> None:
    """Measure the link beside its baselines, and repeat the papers' experiments.

    DATA is a folder with train.txt, test.txt and perhaps valid.txt. Without it, the bundled
    flights are used. Coded baselines do not depend on the link, so a later run into the same
    folder reuses them from baselines.json.
    """
    if not find_spec("matplotlib"):
        raise UnavailableError(f"the plots need Matplotlib: {INSTALL}")
    if blocks and not find_spec("sionna"):
        note(f"Leaving out the coded baselines, which need Sionna: {INSTALL}")
        blocks = 0
    names = _chosen(only, has={"facts": True, "nodes": bool(nodes), "Sionna": bool(blocks)})

    from semwire.bench.corpus import Corpus
    from semwire.bench.run import as_data, run
    from semwire.bench.setting import Plan, Setting
    from semwire.home import Home
    from semwire.nodes.dataset import read_nodes
    from semwire.nodes.structure import Structure

    setting = Setting(
        Corpus.read(data) if data else Corpus.sample(),
        Plan(facts, blocks, splits, tuple(sorted(set(snrs_db))), minutes, seed),
        Home(home) if home else None,
        Structure(read_nodes(nodes)) if nodes else None,
        cache=out / "baselines.json",
        report=note,
    )
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnavailableError(f"cannot write to {out}: {error.strerror}") from error
    charts = run(names, setting, out)
    if as_json:
        print_json({"charts": [as_data(chart) for chart in charts]})
        return
    for chart in charts:
        _show(chart)
    say(f"The JSON and the plots are in {out}. figures.json lists the papers' figures.")


def _chosen(only: tuple[str, ...], has: dict[str, bool]) -> list[str]:
    """What cannot run is an error if it was asked for by name, and a note if not."""
    lacks = {"nodes": "--nodes FOLDER", "Sionna": "the coded baselines"}
    chosen = []
    for name in dict.fromkeys(only) or [n for n, each in EXPERIMENTS.items() if each.by_default]:
        needs = EXPERIMENTS[name].needs
        if has[needs]:
            chosen.append(name)
        elif only:
            raise InvalidInputError(f"the experiment {name!r} needs {lacks[needs]}")
        else:
            note(f"Leaving out {name!r}, which needs {lacks[needs]}.")
    return chosen


def _show(chart: "Chart") -> None:
    if not 0 < len(chart.positions) <= WIDEST_TABLE:
        return
    largest = max(y.value for series in chart.series.values() for y in series.values())
    spec = ".3f" if largest <= 2 else ".1f" if largest < 1000 else ".0f"
    print_table(
        [chart.x_label, *map(str, chart.positions)],
        [
            [label, *(format(series[x], spec) if x in series else "" for x in chart.positions)]
            for label, series in chart.series.items()
        ],
        title=f"{chart.title}: {chart.y_label}",
    )
    say()
