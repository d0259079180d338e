"""What the learned prior sees of a candidate: the graph around it, and what is remembered."""

import math

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates, locate
from semwire.groups.cliques import OUTSIDERS_LISTED, outsiders
from semwire.groups.graph import ABSENT, Graph
from semwire.groups.memory import Memory
from semwire.groups.parsimony import evident
from semwire.groups.peers import Peers

TRAITS = 64
LARGEST_CAST = 8
"""Roles cost 2^size to weigh, so larger candidates go without."""


class Traits:
    """Describes candidates by what does not change as the search goes on."""

    def __init__(self, graph: Graph, memory: Memory, cover: Candidates) -> None:
        """`cover` holds the groups of three or more that a greedy use of Eq. 7 takes."""
        self._cover = cover.keys
        self._graph, self._memory = graph, memory
        self._peers = Peers(memory, cover.members, graph.nodes)
        self._nodes = _node_table(graph, memory)
        self._pairs = _pair_table(graph, memory, cover)
        self.familiarity = _familiarity(graph, memory)
        self._message = (self.familiarity, _repeats(graph, memory, cover))

    def describe(self, candidates: Candidates, missing_rate: float) -> Floats:
        """Return a (candidates, traits) float32 array."""
        members, sizes = candidates.members, candidates.sizes
        nodes = members.summarize(self._nodes)
        pairs = candidates.pairs.summarize(self._pairs)
        likeness = self._peers.compare(members)
        casting = self._memory.roles.cast(members, LARGEST_CAST)
        beyond = pairs[:, :, 0] - (sizes - 2)[:, None]  # Each pair's common neighbours outside
        joiners = np.clip(beyond[:, 0], 0, OUTSIDERS_LISTED)  # Exact for a pair, and where it is 0
        unsure = np.flatnonzero((sizes > 2) & (joiners > 0))
        joiners[unsure] = outsiders(self._graph, members.take(unsure)).sizes
        return _side_by_side(
            np.log(sizes),
            sizes[:, None] == np.arange(2, 7),
            np.log1p(candidates.missing),
            locate(candidates.keys, self._cover) != ABSENT,
            np.log1p(joiners),
            _squash(nodes[:, :, 0] - (sizes - 1)[:, None]),  # Neighbours outside the candidate
            _squash(beyond),
            nodes[:, :, 1:],
            pairs[:, :, 1:],
            np.log1p(likeness),
            casting.evidence / sizes,
            casting.probabilities,
            np.broadcast_to((*self._message, 10 * missing_rate), (len(sizes), 3)),
        )


def _node_table(graph: Graph, memory: Memory) -> Floats:
    def mean_over_pairs(values: Floats | Ints) -> Floats:
        return np.bincount(graph.ends.ravel(), np.repeat(values, 2), graph.nodes) / degrees

    degrees = np.maximum(graph.degrees, 1)
    stored = memory.groups.spread(np.ones(memory.groups.rows), graph.nodes)
    return _side_by_side(
        degrees,
        (mean_over_pairs(graph.shared) + 1) / degrees,
        np.log1p(mean_over_pairs(graph.shared)),
        np.log1p(stored),
        memory.groups.spread(np.log(memory.sizes), graph.nodes) / np.maximum(stored, 1),
        memory.groups.spread(memory.sizes == 2, graph.nodes) / (stored + 0.5),
    )


def _pair_table(graph: Graph, memory: Memory, cover: Candidates) -> Floats:
    covers = cover.pairs.spread(np.ones(cover.total), graph.pairs)
    together = memory.pairs.spread(np.ones(memory.pairs.rows), graph.pairs)
    stored = memory.groups.spread(np.ones(memory.groups.rows), graph.nodes)
    return _side_by_side(
        graph.shared,
        graph.closeness,
        1 / (1 + covers),
        (graph.shared + 1) / np.minimum(*graph.degrees[graph.ends].T),
        np.log1p(together),
        together / (np.minimum(*stored[graph.ends].T) + 1),
        memory.pairs.spread(np.log(memory.sizes), graph.pairs) / np.maximum(together, 1),
    )


def _familiarity(graph: Graph, memory: Memory) -> float:
    """Whether the memory is about this graph: near 0 if it only happens to use the same names."""
    remembered = np.count_nonzero(np.bincount(memory.pairs.items)) / graph.pairs
    return float(np.tanh(5 * remembered))


def _repeats(graph: Graph, memory: Memory, cover: Candidates) -> float:
    """The share of stored ones among the evident groups, which are all but certain."""
    lone_pairs = Candidates.pairs_of(graph, np.flatnonzero(graph.shared == 0))
    certain = np.append(cover.keys[evident(graph, cover)], lone_pairs.keys)
    return np.count_nonzero(locate(certain, memory.whole_keys) != ABSENT) / (len(certain) + 1)


def _squash(values: Floats) -> Floats:
    return np.copysign(np.log1p(np.abs(values)), values)


def _side_by_side(*blocks: np.ndarray) -> Floats:
    columns = [block.reshape(len(block), math.prod(block.shape[1:])) for block in blocks]
    return np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe")
