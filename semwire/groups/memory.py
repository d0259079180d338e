"""What the knowledge base remembers about the nodes of one graph."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.graph import ABSENT, Graph
from semwire.groups.ragged import Ragged
from semwire.groups.roles import Roles

GROUPS_RECALLED = 128
"""Of an entity's stored groups, only this many of the newest are looked at."""


class Stored(NamedTuple):
    """Facts and plain groups, with their members in order."""

    members: Ragged
    relations: Ints  # (groups,) int64, or UNTYPED for a plain group

    def take(self, rows: Ints) -> "Stored":
        return Stored(self.members.take(rows), self.relations[rows].astype(np.int64))

    def plus(self, others: "Stored") -> "Stored":
        return Stored(
            Ragged.joined([self.members, others.members]),
            np.concatenate([self.relations, others.relations]),
        )

    def renumbered(self, entities: Ints, known: int) -> "Stored":
        """Call `entities[v]` node v, and the rest of the `known` entities ABSENT."""
        nodes = np.full(known + 1, ABSENT, np.int32)
        nodes[entities] = np.arange(
            len(entities)
        )  # An ABSENT entity lands in the spare last place.
        return Stored(Ragged(self.members.starts, nodes[self.members.items]), self.relations)


def rows_near(index: Ragged, entities: Ints) -> Ints:
    """The newest rows that hold any of the entities, from an index of rows by entity."""
    indexed = entities[(entities != ABSENT) & (entities < index.rows)]
    return np.unique(index.take(indexed, last=GROUPS_RECALLED).items)


def without_repeats(groups: Ragged) -> Ragged:
    """Keep each member of a group once, and no ABSENT one.

    >>> without_repeats(Ragged.of([[3, 1, 3], [ABSENT, 2]])).lists()
    [[1, 3], [2]]
    """
    codes = (groups.owners.astype(np.int64) << 32 | groups.items)[groups.items != ABSENT]
    codes.sort()
    codes = codes[np.diff(codes, prepend=-1) > 0]
    return Ragged.sized(np.bincount(codes >> 32, minlength=groups.rows), codes & 0xFFFFFFFF)


class Memory:
    """The stored groups that touch a graph, in the graph's node numbers."""

    def __init__(self, graph: Graph, stored: Stored, arities: Ints, tallies: Floats) -> None:
        """`arities` and `tallies` describe the relations, as for `Roles`."""
        self.roles = Roles(*stored, arities, tallies, graph.nodes)
        self.groups = without_repeats(stored.members)
        strangers = stored.members.where(stored.members.items == ABSENT).sizes
        self.sizes = self.groups.sizes + strangers
        self.pairs = graph.pairs_within(self.groups)
        self.whole_keys = graph.keys(self.groups)[strangers == 0]
