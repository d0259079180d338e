"""What the learned prior sees of a candidate: the graph around it, memory, and its rivals."""

import math
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.candidates import Candidates
from semwire.groups.cliques import outsiders
from semwire.groups.graph import Graph
from semwire.groups.memory import Memory

TRAITS = 55
LARGEST_CAST = 8
"""Roles cost 2^size to weigh, so larger candidates go without."""


class Traits:
    """Describes candidates by what does not change as the search goes on."""

    def __init__(self, graph: Graph, memory: Memory, seeds: Candidates) -> None:
        self._graph, self._memory = graph, memory
        self._nodes = _node_table(graph, memory)
        self._pairs = _pair_table(graph, memory)
        self._message = (_familiarity(graph, memory), _repeats(graph, memory, seeds))

    def describe(self, candidates: Candidates, missing_rate: float) -> Floats:
        """Return a (candidates, traits) float32 array."""
        members, sizes = candidates.members, candidates.sizes
        nodes = members.summarize(self._nodes)
        pairs = candidates.pairs.summarize(self._pairs)
        likeness = self._memory.compare(members)
        casting = self._memory.roles.cast(members, LARGEST_CAST)
        log_size = np.log(sizes)[:, None]
        return _side_by_side(
            log_size,
            sizes[:, None] == np.arange(2, 7),
            np.log1p(candidates.missing),
            np.log1p(outsiders(self._graph, members).sizes),
            _squash(nodes[:, :, 0] - (sizes - 1)[:, None]),  # Neighbours outside the candidate
            _squash(pairs[:, :, 0] - (sizes - 2)[:, None]),  # Common ones outside it
            nodes[:, :, 1:],
            pairs[:, :, 1:],
            np.log1p(likeness),
            casting.evidence / sizes,
            casting.probabilities,
            np.broadcast_to((*self._message, 10 * missing_rate), (len(sizes), 3)),
        )


class Rivalry(NamedTuple):
    """How far other candidates already explain each candidate's pairs, on present beliefs."""

    features: Floats  # (candidates, features) float32
    needs: Floats  # For each member of each candidate: the most that one of its pairs is in want


def rivalry(graph: Graph, candidates: Candidates, beliefs: Floats) -> Rivalry:
    """Weigh candidates against each other, given the probability that each is real."""
    claims = -np.log1p(-0.99 * beliefs).astype(np.float32)
    by_pair = np.zeros((graph.pairs, 4), np.float32)
    totals = np.zeros((candidates.total, 9), np.float32)
    needs = np.zeros(len(candidates.members.items), np.float32)
    scratch = np.zeros(graph.nodes, np.float32)
    _weigh_claims(*candidates.pairs, candidates.sizes, beliefs, claims, by_pair)
    _weigh_rivals(
        *candidates.members, *candidates.pairs, graph.ends, beliefs, claims, by_pair, scratch, needs,
        totals,
    )  # fmt: skip
    memberships = np.log1p(candidates.members.spread(beliefs, graph.nodes))
    return Rivalry(
        _side_by_side(
            beliefs,
            np.log(beliefs + 0.002),
            np.log1p(totals),
            np.log1p(totals / np.maximum(candidates.pairs.sizes, 1)[:, None])[:, :3],
            candidates.members._replace(items=np.arange(len(needs), dtype=np.int32)).summarize(
                needs[:, None]
            ),
            candidates.members.summarize(memberships[:, None]),
        ),
        needs,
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


def _pair_table(graph: Graph, memory: Memory) -> Floats:
    together = memory.pairs.spread(np.ones(memory.pairs.rows), graph.pairs)
    stored = memory.groups.spread(np.ones(memory.groups.rows), graph.nodes)
    return _side_by_side(
        graph.shared,
        graph.closeness,
        (graph.shared + 1) / np.minimum(*graph.degrees[graph.ends].T),
        np.log1p(together),
        together / (np.minimum(*stored[graph.ends].T) + 1),
        memory.pairs.spread(np.log(memory.sizes), graph.pairs) / np.maximum(together, 1),
    )


def _familiarity(graph: Graph, memory: Memory) -> float:
    """Whether the memory is about this graph: near 0 if it only happens to use the same names."""
    remembered = np.count_nonzero(np.bincount(memory.pairs.items)) / graph.pairs
    return float(np.tanh(5 * remembered))


def _repeats(graph: Graph, memory: Memory, seeds: Candidates) -> float:
    """The share of stored ones among the groups that are all but certain.

    Those are the cliques with a pair that no other maximal clique holds.
    """
    fewest_shared = seeds.pairs.summarize(graph.shared[:, None])[:, 0, 0]
    certain = seeds.keys[fewest_shared == seeds.sizes - 2]
    return float(np.isin(certain, memory.whole_keys).sum() / (len(certain) + 1))


def _squash(values: Floats) -> Floats:
    return np.copysign(np.log1p(np.abs(values)), values)


def _side_by_side(*blocks: np.ndarray) -> Floats:
    columns = [block.reshape(len(block), math.prod(block.shape[1:])) for block in blocks]
    return np.concatenate(columns, axis=1, dtype=np.float32, casting="unsafe")


@kernel
def _weigh_claims(
    bounds: Ints, pairs: Ints, sizes: Ints, beliefs: Floats, claims: Floats, by_pair: Floats
) -> None:
    """For each pair, sum its candidates' claims, beliefs and believed sizes. Keep the top claim."""
    for group in range(len(sizes)):
        for at in range(bounds[group], bounds[group + 1]):
            by_pair[pairs[at], 0] += claims[group]
            by_pair[pairs[at], 1] += beliefs[group]
            by_pair[pairs[at], 2] += beliefs[group] * sizes[group]
            by_pair[pairs[at], 3] = max(by_pair[pairs[at], 3], claims[group])


@kernel
def _weigh_rivals(
    bounds: Ints,
    members: Ints,
    pair_bounds: Ints,
    pairs: Ints,
    ends: Ints,
    beliefs: Floats,
    claims: Floats,
    by_pair: Floats,
    by_node: Floats,
    needs: Floats,
    totals: Floats,
) -> None:
    """A pair's `want` is the chance that no other candidate explains it."""
    for group in range(len(beliefs)):
        size, least = bounds[group + 1] - bounds[group], np.inf
        for at in range(pair_bounds[group], pair_bounds[group + 1]):
            pair = pairs[at]
            want = np.exp(claims[group] - by_pair[pair, 0])
            want_but_for_best = np.exp(by_pair[pair, 3] - by_pair[pair, 0])
            others = max(by_pair[pair, 1] - beliefs[group], 0)
            their_size = max(by_pair[pair, 2] - beliefs[group] * size, 0) / (others + 0.05) / size
            totals[group, 0] += want
            totals[group, 1] += want_but_for_best
            totals[group, 2] += others
            totals[group, 3] = max(totals[group, 3], want)
            totals[group, 4] = max(totals[group, 4], want_but_for_best)
            totals[group, 5] = max(totals[group, 5], others)
            totals[group, 6] = max(totals[group, 6], their_size)
            if others < least:
                totals[group, 7], totals[group, 8], least = others, their_size, others
            for end in range(2):
                by_node[ends[pair, end]] = max(by_node[ends[pair, end]], want)
        for at in range(bounds[group], bounds[group + 1]):
            needs[at], by_node[members[at]] = by_node[members[at]], 0
