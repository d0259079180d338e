"""What ruling some names out says about the others.

Renormalizing would do if the answers to a query were drawn independently. But a caller mostly
excludes answers that it already has, and where several likely new facts have proved true, the next
likeliest is true more often than its share suggests. So what remains is raised to a power.
"""

import numpy as np

from semwire.arrays import Floats

BASE_POWER, POWER_PER_SHARE = 1.2, 3.5
"""Fitted to the validation splits of FB-AUTO and M-FB15K."""


def rule_out(row: Floats, names: list[int]) -> None:
    """Set some names' probabilities to 0 and renormalize, in place."""
    if names:
        row[names] = 0
        row /= max(float(row.sum()), 1e-30)


def rule_out_answers(row: Floats, names: list[int], stored: list[int]) -> None:
    """Rule names out of the distribution for a query's only gap, and sharpen it, in place.

    The power grows with the share of the new facts' probability that is excluded. The likeliest
    excluded name does not count, as it may be just a wrong guess. `stored` has the stored answers.
    """
    if not names:
        return
    unstored = row[list(set(names).difference(stored))]
    proven = unstored.sum() - unstored.max(initial=0)
    share = min(1.0, float(proven / max(1 - row[stored].sum(), 1e-6)))
    rule_out(row, names)
    # Tiny values all shrink by one factor, so that none is rounded to 0 and their order is kept.
    factors = (row / max(float(row.max()), 1e-30)).clip(min=1e-4)
    row *= factors ** np.float32(BASE_POWER - 1 + POWER_PER_SHARE * share)
    rule_out(row, names)
