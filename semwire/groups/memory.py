"""What the knowledge base remembers about the nodes of one graph."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.graph import ABSENT, Graph
from semwire.groups.ragged import Ragged
from semwire.groups.roles import Roles

GROUPS_RECALLED = 128
"""Of an entity's stored groups, only this many of the newest are looked at."""
GROUPS_COMPARED = 48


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
        self._by_node = self.groups.transposed(graph.nodes)

    def compare(self, groups: Ragged) -> Floats:
        """Set each group beside the stored groups of its two least known members.

        The (groups, 6) result holds how many of them equal it, hold it, lie inside it and differ
        from it by one exchange, then the best Jaccard similarity and share held short of equality.
        """
        likeness = np.zeros((groups.rows, 6), np.float32)
        inside, visited = np.full(self._by_node.rows, ABSENT), np.full(self.groups.rows, ABSENT)
        _compare(*groups, *self._by_node, *self.groups, self.sizes, inside, visited, likeness)
        return likeness


@kernel
def _compare(
    bounds: Ints,
    members: Ints,
    starts: Ints,
    rows: Ints,
    stored_bounds: Ints,
    stored_members: Ints,
    stored_sizes: Ints,
    inside: Ints,
    visited: Ints,
    likeness: Floats,
) -> None:
    for group in range(len(bounds) - 1):
        size = bounds[group + 1] - bounds[group]
        guide = runner_up = members[bounds[group]]
        fewest = second_fewest = len(rows) + 1
        for at in range(bounds[group], bounds[group + 1]):
            member = members[at]
            inside[member] = group
            known = starts[member + 1] - starts[member]
            if 0 < known < fewest:
                guide, runner_up, fewest, second_fewest = member, guide, known, fewest
            elif 0 < known < second_fewest:
                runner_up, second_fewest = member, known
        for _ in range(2):
            end = starts[guide + 1]
            for at in range(max(starts[guide], end - GROUPS_COMPARED), end):
                row, common = rows[at], 0
                if visited[row] == group:
                    continue
                visited[row], other = group, stored_sizes[row]
                for place in range(stored_bounds[row], stored_bounds[row + 1]):
                    common += inside[stored_members[place]] == group
                if common == size == other:
                    likeness[group, 0] += 1
                    continue
                likeness[group, 1] += common == size
                likeness[group, 2] += common == other
                likeness[group, 3] += common + 1 == size == other
                likeness[group, 4] = max(likeness[group, 4], common / (size + other - common))
                likeness[group, 5] = max(likeness[group, 5], common / size)
            guide = runner_up
