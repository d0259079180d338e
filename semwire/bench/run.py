"""Runs experiments, and writes what they yield as it comes."""

import json
import pkgutil
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from semwire.bench.catalogue import EXPERIMENTS
from semwire.bench.charts import Chart
from semwire.bench.papers import FIGURES
from semwire.bench.plots import draw
from semwire.bench.setting import Setting


def run(names: Iterable[str], setting: Setting, folder: Path) -> Iterator[Chart]:
    """Write each chart as NAME.json and NAME.png, and keep figures.json up to date.

    A chart's file says how it was made, so several runs can fill one folder.
    """
    for name in names:
        setting.report(EXPERIMENTS[name].summary)
        experiment = pkgutil.resolve_name(f"semwire.bench.experiments.{EXPERIMENTS[name].function}")
        on_nodes = EXPERIMENTS[name].needs == "nodes"
        origin = {
            "semwire": version("semwire"),
            "data": setting.nodes.data.name if on_nodes and setting.nodes else setting.corpus.name,
            "plan": asdict(setting.plan),
        }
        for chart in experiment(setting):
            _write(folder / f"{chart.name}.json", origin | as_data(chart))
            draw(chart, folder / f"{chart.name}.png")
            _write(folder / "figures.json", _figures(folder))
            yield chart


def as_data(chart: Chart) -> dict[str, Any]:
    """The chart as plain data, with each series as a list of points."""
    data = asdict(chart)
    data["series"] = {
        label: [{"x": x} | estimate for x, estimate in series.items()]
        for label, series in data["series"].items()
    }
    return data


def _figures(folder: Path) -> list[dict[str, object]]:
    drawn = {path.stem for path in folder.glob("*.png")}
    return [figure._asdict() | {"status": figure.status(drawn)} for figure in FIGURES]


def _write(path: Path, data: object) -> None:
    path.write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")
