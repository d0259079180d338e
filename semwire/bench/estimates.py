"""Measured figures with their 95% intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from semwire.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """The bounds are None for what is computed or counted, or rests on a single sample."""

    value: float
    low: float | None = None
    high: float | None = None
    samples: int | None = None

    def scaled(self, factor: float) -> "Estimate":
        if self.low is None or self.high is None:
            return Estimate(self.value * factor, samples=self.samples)
        return Estimate(self.value * factor, self.low * factor, self.high * factor, self.samples)

    def inverse(self) -> "Estimate":
        """`1 / x`. An interval that reaches down to zero has no inverse."""
        if self.low is None or self.high is None or self.low <= 0:
            return Estimate(1 / self.value, samples=self.samples)
        return Estimate(1 / self.value, 1 / self.high, 1 / self.low, self.samples)

    def __format__(self, spec: str) -> str:
        interval = "" if self.low is None else f" [{self.low:{spec}}, {self.high:{spec}}]"
        return f"{self.value:{spec}}{interval}"


def rate(successes: int, trials: int) -> Estimate:
    """A share of independent trials, with Wilson's interval.

    >>> f"{rate(10, 10):.3f}"
    '1.000 [0.722, 1.000]'
    """
    low, high = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    return Estimate(successes / trials, float(low), float(high), trials)


def share(outcomes: Sequence[bool]) -> Estimate:
    """The rate of the outcomes that are true."""
    return rate(sum(outcomes), len(outcomes))


def mean(samples: Sequence[float] | Floats) -> Estimate:
    """The mean of independent samples, with Student's interval.

    >>> f"{mean([1, 2, 3]):.2f}"
    '2.00 [-0.48, 4.48]'
    """
    centre, count = float(np.mean(samples)), len(samples)
    if count < 2:
        return Estimate(centre, samples=count)
    margin = float(stats.t.ppf(0.975, count - 1) * np.std(samples, ddof=1) / count**0.5)
    return Estimate(centre, centre - margin, centre + margin, count)
