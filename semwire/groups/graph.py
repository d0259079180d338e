"""The observed graph (SBRF's Ĝ): distinct pairs of numbered nodes, and who neighbours whom."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.errors import TooLargeError
from semwire.groups.ragged import Ragged

ABSENT = -1
MAX_WEDGES = 400_000_000
"""The most that the smaller degree of each pair may sum to, which is the cost of one look at it."""


class Adjacency(NamedTuple):
    """Node v neighbours `nodes[starts[v]:starts[v + 1]]`, ascending, by way of those `pairs`."""

    starts: Ints  # (nodes + 1,) int64
    nodes: Ints  # (2 * pairs,) int32
    pairs: Ints  # (2 * pairs,) int32


class Graph:
    """An undirected graph on nodes 0 to `nodes - 1`, with its pairs in a canonical order."""

    def __init__(self, ends: Ints, nodes: int) -> None:
        """Take (listed, 2) node numbers in any order, with repeats but no self-pair."""
        first, second = ends.astype(np.int64).T
        codes = np.minimum(first, second) * nodes + np.maximum(first, second)
        distinct, self.pair_of_listed = np.unique(codes, return_inverse=True)
        self.nodes = nodes
        self.pairs = len(distinct)
        self.ends = np.stack(np.divmod(distinct, nodes), axis=1).astype(np.int32)
        self.degrees = np.bincount(self.ends.ravel(), minlength=nodes)

        sources, targets = self.ends[:, ::-1].T.ravel(), self.ends.T.ravel()
        order = np.argsort(sources, kind="stable")
        neighbours = Ragged.sized(self.degrees, targets[order])
        self.adjacency = Adjacency(*neighbours, (order % max(self.pairs, 1)).astype(np.int32))

    @property
    def wedges(self) -> int:
        return int(np.minimum(*self.degrees[self.ends].T).sum())

    @cached_property
    def shared(self) -> Ints:
        """How many neighbours the two ends of each pair have in common."""
        if self.wedges > MAX_WEDGES:
            raise TooLargeError(
                f"{self.pairs:,} pairs among {self.nodes:,} entities are too dense to reconstruct: "
                f"the smaller degree of each pair sums to {self.wedges:,}, past {MAX_WEDGES:,}"
            )
        shared = np.zeros(self.pairs, np.int32)
        _count_shared(*self.adjacency, np.full(self.nodes, ABSENT), shared)
        return shared

    @cached_property
    def closeness(self) -> Floats:
        """The Jaccard similarity of the closed neighbourhoods of each pair's ends."""
        either = np.add(*self.degrees[self.ends].T) - self.shared
        return np.asarray((self.shared + 2) / either, np.float32)

    @cached_property
    def tags(self) -> Ints:
        """A random 64-bit number for each node."""
        return np.random.default_rng(0).integers(-(2**63), 2**63, self.nodes)

    def keys(self, groups: Ragged) -> Ints:
        """Hash each group of distinct nodes, whatever their order: the wrapped sum of its tags."""
        running = np.zeros(len(groups.items) + 1, np.int64)
        np.cumsum(self.tags[groups.items], out=running[1:])
        return running[groups.starts[1:]] - running[groups.starts[:-1]]

    def pairs_within(self, groups: Ragged) -> Ragged:
        """List the observed pairs inside each group."""
        starts = np.zeros(groups.rows + 1, np.int64)
        found = np.empty(pairs_among(groups.sizes).sum(), np.int32)
        _find_pairs(*self.adjacency, *groups, starts, found)
        return Ragged(starts, found[: starts[-1]])


def pairs_among(sizes: Ints) -> Ints:
    """How many pairs a group of each size projects to."""
    return sizes * (sizes - 1) // 2


@kernel
def find_pair(starts: Ints, nodes: Ints, pairs: Ints, one: int, other: int) -> int:
    """Return the number of a pair, or ABSENT, by bisecting the shorter list of neighbours."""
    if starts[one + 1] - starts[one] > starts[other + 1] - starts[other]:
        one, other = other, one
    at, span = starts[one], starts[one + 1] - starts[one]
    while span > 1:
        half = span >> 1
        at += half * (nodes[at + half] <= other)
        span -= half
    return pairs[at] if span and nodes[at] == other else ABSENT


@kernel
def _count_shared(starts: Ints, nodes: Ints, pairs: Ints, marks: Ints, shared: Ints) -> None:
    for hub in range(len(marks)):
        for at in range(starts[hub], starts[hub + 1]):
            marks[nodes[at]] = hub
        for at in range(starts[hub], starts[hub + 1]):
            first, end = starts[nodes[at]], starts[nodes[at] + 1]
            if end - first <= starts[hub + 1] - starts[hub]:
                count = 0
                for beyond in range(first, end):
                    count += marks[nodes[beyond]] == hub
                shared[pairs[at]] = count


@kernel
def _find_pairs(
    starts: Ints, nodes: Ints, pairs: Ints, bounds: Ints, members: Ints, ends: Ints, found: Ints
) -> None:
    count = 0
    for group in range(len(bounds) - 1):
        for one in range(bounds[group], bounds[group + 1]):
            for other in range(bounds[group], one):
                found[count] = find_pair(starts, nodes, pairs, members[one], members[other])
                count += found[count] != ABSENT
        ends[group + 1] = count
