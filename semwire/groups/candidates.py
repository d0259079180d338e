"""The groups that a hypergraph may be made of."""

from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Ints
from semwire.groups.graph import ABSENT, Graph, pairs_among
from semwire.groups.ragged import Ragged


class Candidates(NamedTuple):
    """Distinct groups of a graph's nodes, each with the observed pairs that it would explain."""

    members: Ragged
    pairs: Ragged
    keys: Ints  # (candidates,) int64: see `Graph.keys`

    @classmethod
    def of(cls, graph: Graph, groups: Ragged) -> Self:
        return cls(groups, graph.pairs_within(groups), graph.keys(groups))

    @classmethod
    def pairs_of(cls, graph: Graph, pairs: Ints) -> Self:
        """These pairs, each as a group of two."""
        members = Ragged.sized(np.full(len(pairs), 2), graph.ends[pairs].ravel())
        return cls(members, Ragged.sized(np.ones_like(pairs), pairs), graph.keys(members))

    @property
    def total(self) -> int:
        return len(self.keys)

    @property
    def sizes(self) -> Ints:
        return self.members.sizes

    @property
    def missing(self) -> Ints:
        """How many of each candidate's pairs were not observed."""
        return pairs_among(self.sizes) - self.pairs.sizes

    def take(self, rows: Ints) -> "Candidates":
        return Candidates(self.members.take(rows), self.pairs.take(rows), self.keys[rows])

    def plus(self, others: "Candidates") -> "Candidates":
        return Candidates(
            Ragged.joined([self.members, others.members]),
            Ragged.joined([self.pairs, others.pairs]),
            np.concatenate([self.keys, others.keys]),
        )


def locate(keys: Ints, among: Ints) -> Ints:
    """Return where each key stands in `among`, or ABSENT.

    >>> locate(np.array([7, 3, 9]), among=np.array([9, 7]))
    array([ 1, -1,  0])
    """
    if not len(among):
        return np.full(len(keys), ABSENT)
    order = np.argsort(among)
    nearest = order[np.minimum(np.searchsorted(among[order], keys), len(among) - 1)]
    return np.where(among[nearest] == keys, nearest, ABSENT)
