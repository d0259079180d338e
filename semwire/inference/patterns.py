"""How far to trust the entity at one position of a stored fact that overlaps a query.

A *pattern* is an overlap and a stored position. Its record comes from asking the knowledge base
for its own facts, each with itself left out.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.index import Index
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.walk import Visits, Walk, walk
from semwire.knowledge.base import FactTable

GUESS_WEIGHT = 2.0
"""How many trials the built-in guess at a pattern's worth counts for."""


class Trust(NamedTuple):
    """The patterns that a walk met. Overlap o has `starts[o]:starts[o + 1]`."""

    starts: Ints  # (overlaps + 1,) int64
    positions: Ints  # (patterns,) int64 positions in the stored fact
    precisions: Floats  # (patterns,) float32: the mean share of its offers that are right
    hit_rates: Floats  # (patterns,) float32: how often any of its offers is right
    aligned: Ints  # (patterns,) int64 mask of aligned slots; 0 unless it offers the gap's own role


class Patterns(NamedTuple):
    """Each pattern's record, and the reach of the walks that it was taken on."""

    keys: Ints  # (patterns,) int64, sorted: the overlap's key plus the position
    records: Floats  # (patterns, 3) float32: trials, summed share of the answer, hits
    reach: int

    @classmethod
    def untried(cls, reach: int = 512) -> Self:
        return cls(np.zeros(1, np.int64), np.zeros((1, 3), np.float32), reach)

    @classmethod
    def learn(cls, index: Index, cases: Iterable[tuple[Queries, Ints, Ints]], reach: int) -> Self:
        """Try every pattern on batches of queries, with their answers and their own rows."""
        keys: list[Ints] = [np.zeros(1, np.int64)]
        shares: list[Floats] = [np.zeros(1, np.float32)]
        for queries, answers, rows in cases:
            visits, overlaps = walk(index, queries, reach, hidden=rows)
            right = np.zeros((len(overlaps.keys), MAX_ARITY), np.float32)
            _credit(index.source.table, visits, answers, right)
            kinds, positions = _set_bits(overlaps.offered)
            keys.append(overlaps.keys[kinds] + positions)
            shares.append(right[kinds, positions] / overlaps.totals[kinds])
        distinct, which = np.unique(np.concatenate(keys), return_inverse=True)
        share = np.concatenate(shares)
        records = np.stack([np.bincount(which, weights) for weights in (None, share, share > 0)], 1)
        return cls(distinct, records.astype(np.float32), reach)

    def trust(self, queries: Queries, met: Walk) -> Trust:
        """Look up the patterns of a walk, and keep those that have been or may be of use.

        A pattern with a short record leans on a guess: more for the gap's own role than for
        another, and more the more known entities the stored fact holds.
        """
        overlaps = met.overlaps
        kinds, positions = _set_bits(overlaps.offered)
        owners = np.searchsorted(overlaps.starts, kinds, side="right") - 1
        aligned = np.where(positions == queries.positions[owners], overlaps.aligned[kinds], 0)
        known = np.count_nonzero(queries.slots != UNKNOWN, axis=1)[owners]
        coverage = np.bitwise_count(overlaps.shared[kinds]) / known
        guess = GUESS_WEIGHT * np.where(aligned, 0.3, 0.03) * coverage**2

        keys = overlaps.keys[kinds] + positions
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        trials, shares, hits = self.records[places].T * (self.keys[places] == keys)
        precisions = (shares + guess / overlaps.totals[kinds]) / (trials + GUESS_WEIGHT)
        hit_rates = (hits + guess) / (trials + GUESS_WEIGHT)
        useful = (hit_rates > 0.002) | (aligned != 0)
        return Trust(
            np.searchsorted(kinds[useful], np.arange(len(overlaps.keys) + 1)),
            positions[useful],
            precisions[useful].astype(np.float32),
            hit_rates[useful].astype(np.float32),
            aligned[useful].astype(np.int64),
        )


def _set_bits(masks: Ints) -> tuple[Ints, ...]:
    """Return which mask and which bit, for each bit that is set."""
    width = int(masks.max(initial=0)).bit_length()
    return np.nonzero(masks[:, None] >> np.arange(width) & 1)


@kernel
def _credit(table: FactTable, visits: Visits, answers: Ints, right: Floats) -> None:
    for query in range(len(answers)):
        for visit in range(visits.starts[query], visits.starts[query + 1]):
            start, end = table.starts[visits.rows[visit]], table.starts[visits.rows[visit] + 1]
            for at in range(start, end):
                if table.members[at] == answers[query]:
                    right[visits.overlaps[visit], at - start] += visits.weights[visit]
