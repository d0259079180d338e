"""What a load test counted."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from pydantic import BaseModel


class Figures(BaseModel):
    """A refusal is a 429 or its gRPC equivalent. Times are those of the answered calls."""

    answered: int
    per_second: float
    p50_ms: float | None
    p99_ms: float | None
    refused: int
    errors: int
    wrong_facts: int


class Report(BaseModel):
    seconds: float
    total: Figures
    jobs: dict[str, Figures]  # By kind and face, such as "send grpc".
    missed: int  # Arrivals that were due, but found no client free before the end.
    commonest_errors: dict[str, int]


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    refused: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    wrong_facts: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.latencies + other.latencies,
            self.refused + other.refused,
            self.errors + other.errors,
            self.wrong_facts + other.wrong_facts,
        )

    def figures(self, seconds: float) -> Figures:
        p50, p99 = (
            np.percentile(self.latencies, [50, 99]) * 1000 if self.latencies else (None, None)
        )
        return Figures(
            answered=len(self.latencies),
            per_second=len(self.latencies) / seconds,
            p50_ms=p50,
            p99_ms=p99,
            refused=self.refused,
            errors=self.errors.total(),
            wrong_facts=self.wrong_facts,
        )


def report_of(tallies: dict[str, Tally], seconds: float, missed: int) -> Report:
    total = sum(tallies.values(), Tally())
    return Report(
        seconds=seconds,
        total=total.figures(seconds),
        jobs={name: tallies[name].figures(seconds) for name in sorted(tallies)},
        missed=missed,
        commonest_errors=dict(total.errors.most_common(5)),
    )
