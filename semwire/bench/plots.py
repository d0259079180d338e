"""Draws a chart with Matplotlib."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from semwire.arrays import Floats
from semwire.bench.charts import Chart, Series

MARKERS = "os^vD<>Ph*"
MOST_MARKERS = 20


def draw(chart: Chart, path: Path) -> None:
    with rc_context({"text.parse_math": False, "font.size": 9}):  # Names are text, not TeX.
        figure = Figure(figsize=(8, 4.2), layout="constrained")
        axes = figure.subplots()
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label, axisbelow=True)
        figure.suptitle(chart.title)
        {"lines": _lines, "bars": _bars, "matrix": _matrix, "points": _points}[chart.kind](
            chart, axes
        )
        if chart.kind != "matrix":
            axes.grid(alpha=0.3)
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        figure.savefig(path, dpi=130)


def _lines(chart: Chart, axes: Axes) -> None:
    for at, (label, series) in enumerate(chart.series.items()):
        is_limit = label.startswith("Shannon")
        values, errors = _values_and_errors(series)
        axes.errorbar(
            list(series),
            values,
            None if np.isnan(errors).all() else errors,
            label=label,
            linestyle=":" if is_limit else "-" if label.startswith("Semwire") else "--",
            marker="" if is_limit or len(series) > MOST_MARKERS else MARKERS[at % len(MARKERS)],
            markersize=4,
            capsize=2,
        )
    if chart.log_x:
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
    if len(chart.positions) <= 10 and not isinstance(chart.positions[0], str):
        axes.set_xticks(chart.positions)
    if chart.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())


def _bars(chart: Chart, axes: Axes) -> None:
    positions, width = chart.positions, 0.8 / len(chart.series)
    for at, (label, series) in enumerate(chart.series.items()):
        centres = [positions.index(x) - 0.4 + (at + 0.5) * width for x in series]
        values, errors = _values_and_errors(series)
        axes.bar(centres, values, width, yerr=errors, label=label, capsize=2)
    axes.set_xticks(range(len(positions)), [str(x) for x in positions])


def _matrix(chart: Chart, axes: Axes) -> None:
    shares = np.array([_values_and_errors(row)[0] for row in chart.series.values()])
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(chart.positions)), [str(x) for x in chart.positions])
    axes.set_yticks(range(len(chart.series)), list(chart.series))
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.5 else "black"
        axes.text(column, row, f"{share:.1%}", ha="center", va="center", color=colour)


def _points(chart: Chart, axes: Axes) -> None:
    for label, cloud in chart.clouds.items():
        axes.scatter([x for x, _ in cloud], [y for _, y in cloud], s=8, alpha=0.7, label=label)


def _values_and_errors(series: Series) -> tuple[Floats, Floats]:
    """The values, and how far their intervals reach below and above: NaN where there is none."""
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in series.values()], float).T
    return values, np.abs([values - lows, highs - values])
