"""How a candidate resembles the groups around it: stored ones, and those of a greedy cover."""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.graph import ABSENT
from semwire.groups.memory import Memory
from semwire.groups.ragged import Ragged

PEERS_COMPARED = 56

# The columns of a likeness. These count stored groups, or take the best of those that differ:
EQUAL, HOLDING, INSIDE, ONE_EXCHANGE, BEST_JACCARD, BEST_SHARE = range(6)
# These are of all peers. Holders that have only the candidate in common suggest that it is a unit.
ALL_HOLDING, SMALLEST_HOLDER, ALSO_HELD, IS_INTERSECTION, SHARE_COMPOSED = range(6, 11)


class Peers:
    def __init__(self, memory: Memory, cover: Ragged, nodes: int) -> None:
        self._groups = Ragged.joined([memory.groups, cover])
        self._sizes = np.concatenate([memory.sizes, cover.sizes])
        self._stored = memory.groups.rows
        self._by_node = self._groups.transposed(nodes)

    def compare(self, groups: Ragged) -> Floats:
        """Set each group beside the peers of the two members that have fewest: (groups, 11)."""
        likeness = np.zeros((groups.rows, SHARE_COMPOSED + 1), np.float32)
        _compare(
            *groups,
            *self._by_node,
            *self._groups,
            self._sizes,
            self._stored,
            np.full((3, self._by_node.rows), ABSENT),
            np.full(self._groups.rows, ABSENT),
            likeness,
        )
        return likeness


@kernel
def _compare(  # noqa: C901
    bounds: Ints,
    members: Ints,
    starts: Ints,
    rows: Ints,
    peer_bounds: Ints,
    peer_members: Ints,
    peer_sizes: Ints,
    stored: int,
    marks: Ints,
    visited: Ints,
    likeness: Floats,
) -> None:
    """A node's marks name the last group that it was inside, a part of, and a holder of."""
    inside, composed, held = marks[0], marks[1], marks[2]
    holder = 0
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
            for at in range(max(starts[guide], end - PEERS_COMPARED), end):
                row, common = rows[at], 0
                if visited[row] == group:
                    continue
                visited[row], other = group, peer_sizes[row]
                for place in range(peer_bounds[row], peer_bounds[row + 1]):
                    common += inside[peer_members[place]] == group
                if common == size == other:
                    likeness[group, EQUAL] += row < stored
                    continue
                if row < stored:
                    likeness[group, HOLDING] += common == size
                    likeness[group, INSIDE] += common == other
                    likeness[group, ONE_EXCHANGE] += common + 1 == size == other
                    jaccard = common / (size + other - common)
                    likeness[group, BEST_JACCARD] = max(likeness[group, BEST_JACCARD], jaccard)
                    likeness[group, BEST_SHARE] = max(likeness[group, BEST_SHARE], common / size)
                if common == other:
                    for place in range(peer_bounds[row], peer_bounds[row + 1]):
                        node = peer_members[place]
                        likeness[group, SHARE_COMPOSED] += (composed[node] != group) / size
                        composed[node] = group
                if common == size:
                    first, in_all = likeness[group, ALL_HOLDING] == 0, 0
                    for place in range(peer_bounds[row], peer_bounds[row + 1]):
                        if first or held[peer_members[place]] == holder:
                            held[peer_members[place]], in_all = holder + 1, in_all + 1
                    holder += 1
                    likeness[group, ALL_HOLDING] += 1
                    likeness[group, ALSO_HELD] = in_all - size
                    likeness[group, IS_INTERSECTION] = in_all == size and not first
                    share = max(likeness[group, SMALLEST_HOLDER], size / other)
                    likeness[group, SMALLEST_HOLDER] = share
            guide = runner_up
