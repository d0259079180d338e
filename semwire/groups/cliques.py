"""A bounded search for cliques. A graph can have exponentially many, so none lists them all."""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.graph import ABSENT, Graph, find_pair
from semwire.groups.ragged import Ragged

STEPS_A_PAIR = 48
"""A pair's search ends at the first dead end after this many steps."""
JOINERS = 512
"""Of a pair's common neighbours, only this many are tried."""
LARGE = 9
"""A clique of more members than this ends its pair's search, and is charged to all its pairs."""
ATTENTION_A_PAIR = 48
"""A pair seeds nothing once the sizes of the large cliques that hold it sum to this."""
LOOSER = 0.8
"""A growing clique is offered as it stands if its next member is this much less close."""
NEIGHBOURS_LOOKED_AT = 256
OUTSIDERS_LISTED = 8


class CliqueSeeder:
    """Grows cliques from each pair, the pairs with the fewest common neighbours first.

    A clique is grown only from the first of its pairs in that order, so none is found twice. The
    node that is closest to the members so far is tried first. Triangles are offered, and so is
    each clique that cannot grow, or could only by a much looser member.
    """

    def __init__(self, graph: Graph, max_size: int) -> None:
        self._graph = graph
        self._max_size = max_size
        self._queue = np.argsort(graph.shared, kind="stable")
        self._ranks = np.argsort(self._queue)
        self._attention = np.zeros(graph.pairs, np.int64)
        self._done = int(np.count_nonzero(graph.shared == 0)) if max_size > 2 else graph.pairs

    @property
    def finished(self) -> bool:
        return self._done == self._graph.pairs

    def grow(self, seeds: int = 4096) -> Ragged:
        """Return the cliques from the next few pairs."""
        graph, room = self._graph, 1 << 18
        sizes, members = np.empty(room, np.int64), np.empty(room, np.int32)
        used, offered = _grow_cliques(
            *graph.adjacency,
            graph.ends,
            graph.closeness,
            self._ranks,
            self._attention,
            self._queue[self._done : self._done + seeds],
            np.empty(self._max_size, np.int32),
            np.empty((self._max_size + 1, JOINERS), np.int32),
            np.empty((self._max_size + 1, JOINERS), np.float32),
            sizes,
            members,
        )
        self._done += used
        return Ragged.sized(sizes[:offered], members[: sizes[:offered].sum()].copy())


def outsiders(graph: Graph, groups: Ragged, lenient: bool = False) -> Ragged:
    """List a few nodes that neighbour every member of each group, or if `lenient` nearly every."""
    starts = np.zeros(groups.rows + 1, np.int64)
    found = np.empty(groups.rows * OUTSIDERS_LISTED, np.int32)
    slack = (groups.sizes + 3) // 6 * lenient
    _find_outsiders(*graph.adjacency, *groups, slack, np.full(graph.nodes, ABSENT), starts, found)
    return Ragged(starts, found[: starts[-1]])


@kernel
def _grow_cliques(  # noqa: C901
    starts: Ints,
    nodes: Ints,
    pairs: Ints,
    ends: Ints,
    closeness: Floats,
    ranks: Ints,
    attention: Ints,
    seeds: Ints,
    clique: Ints,
    joiners: Ints,
    pulls: Floats,
    sizes: Ints,
    members: Ints,
) -> tuple[int, int]:
    """Fill `sizes` and `members`. Return how many seeds were used and cliques were offered.

    The search is depth first. While the clique has k members, row k of `joiners` lists the nodes
    that neighbour them all and have not been tried, and row k of `pulls` sums their closeness.
    """
    waiting = np.zeros(len(clique) + 1, np.int64)
    offered = filled = 0

    for used in range(len(seeds)):
        seed = seeds[used]
        if filled + len(clique) ** 2 + 16 * STEPS_A_PAIR > len(members):
            return used, offered
        if attention[seed] >= ATTENTION_A_PAIR:
            continue
        one, other = ends[seed, 0], ends[seed, 1]
        if starts[one + 1] - starts[one] > starts[other + 1] - starts[other]:
            one, other = other, one
        clique[0], clique[1], size, count = one, other, 2, 0
        for at in range(starts[one], starts[one + 1]):
            far = find_pair(starts, nodes, pairs, other, nodes[at])
            if far != ABSENT and ranks[seed] < min(ranks[pairs[at]], ranks[far]):
                joiners[2, count], pulls[2, count] = (
                    nodes[at],
                    closeness[pairs[at]] + closeness[far],
                )
                count += 1
                if count == joiners.shape[1]:
                    break
        waiting[2], steps = count, 0

        while size > 2 or (waiting[2] and steps < STEPS_A_PAIR):
            if waiting[size] == 0:
                size -= 1
                continue
            best = 0
            for at in range(waiting[size]):
                best = at if pulls[size, at] > pulls[size, best] else best
            clique[size], grip = joiners[size, best], pulls[size, best] / size
            waiting[size] -= 1
            joiners[size, best] = joiners[size, waiting[size]]
            pulls[size, best] = pulls[size, waiting[size]]

            count, next_grip = 0, 0.0
            for at in range(waiting[size] if size + 1 < len(clique) else 0):
                link = find_pair(starts, nodes, pairs, clique[size], joiners[size, at])
                if link != ABSENT and ranks[seed] < ranks[link]:
                    joiners[size + 1, count] = joiners[size, at]
                    pulls[size + 1, count] = pulls[size, at] + closeness[link]
                    next_grip = max(next_grip, pulls[size + 1, count] / (size + 1))
                    count += 1
            size, steps = size + 1, steps + 1
            waiting[size] = count

            if size == 3 or next_grip < LOOSER * grip:
                sizes[offered] = size
                for at in range(size):
                    members[filled + at] = clique[at]
                offered, filled = offered + 1, filled + size
            if count == 0 and size > LARGE:
                for at in range(size):
                    for before in range(at):
                        link = find_pair(starts, nodes, pairs, clique[at], clique[before])
                        attention[link] += size
                break
            if count == 0 and steps >= STEPS_A_PAIR:
                break
    return len(seeds), offered


@kernel
def _find_outsiders(  # noqa: C901
    starts: Ints,
    nodes: Ints,
    pairs: Ints,
    bounds: Ints,
    members: Ints,
    slack: Ints,
    seen: Ints,
    ends: Ints,
    found: Ints,
) -> None:
    """Try the neighbours of the member that has fewest and, given slack, of the runner-up."""
    count = 0
    for group in range(len(bounds) - 1):
        first, end = bounds[group], bounds[group + 1]
        guide = runner_up = members[first]
        fewest = second_fewest = len(nodes)
        for at in range(first, end):
            member = members[at]
            seen[member] = group
            degree = starts[member + 1] - starts[member]
            if degree < fewest:
                guide, runner_up, fewest, second_fewest = member, guide, degree, fewest
            elif degree < second_fewest:
                runner_up, second_fewest = member, degree
        for _ in range(2 if slack[group] else 1):
            for at in range(starts[guide], starts[guide + 1]):
                if count - ends[group] == OUTSIDERS_LISTED:
                    break
                if at - starts[guide] == NEIGHBOURS_LOOKED_AT:
                    break
                if seen[nodes[at]] == group:
                    continue
                seen[nodes[at]], misses = group, 0
                for inside in range(first, end):
                    if members[inside] != guide and misses <= slack[group]:
                        misses += find_pair(starts, nodes, pairs, members[inside], nodes[at]) < 0
                found[count] = nodes[at]
                count += misses <= slack[group]
            guide = runner_up
        ends[group + 1] = count
