"""What an experiment yields: the numbers behind one plot."""

from dataclasses import dataclass, field
from typing import Literal

from semwire.bench.estimates import Estimate

Position = float | str
Series = dict[Position, Estimate]


@dataclass
class Chart:
    """Named series of estimates over one axis.

    In a `matrix`, each series is a row. `points` has no estimates, and fills `clouds` instead.
    """

    name: str  # Of its files.
    title: str
    x_label: str
    y_label: str
    kind: Literal["lines", "bars", "matrix", "points"] = "lines"
    log_x: bool = False
    log_y: bool = False
    series: dict[str, Series] = field(default_factory=dict)
    clouds: dict[str, list[list[float]]] = field(default_factory=dict)
    remarks: dict[str, object] = field(default_factory=dict)  # Whatever else was seen.

    def add(self, label: str, x: Position, y: Estimate | float) -> None:
        estimate = y if isinstance(y, Estimate) else Estimate(float(y))
        self.series.setdefault(label, {})[x] = estimate

    @property
    def positions(self) -> list[Position]:
        return list(dict.fromkeys(x for series in self.series.values() for x in series))
