"""How far other candidates already explain a candidate's pairs, on present beliefs."""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.candidates import Candidates
from semwire.groups.graph import Graph
from semwire.groups.ragged import Ragged

CLAIM, BELIEF, SIZE, TOP_CLAIM = range(4)


class Claims:
    """What all the groups that hold each pair, the pair itself among them, add up to.

    A group that is real with probability q has the claim -log(1 - q). A pair's *want*, seen from
    one group, is the chance that no other explains it: exp(-the sum of the other claims).
    """

    def __init__(
        self, graph: Graph, candidates: Candidates, beliefs: Floats, pair_beliefs: Floats
    ) -> None:
        self._graph = graph
        own = _claims(pair_beliefs)
        self._by_pair = np.stack([own, pair_beliefs, 2 * pair_beliefs, own], 1, dtype=np.float32)
        beliefs = beliefs.astype(np.float32)
        _add_claims(*candidates.pairs, candidates.sizes, beliefs, _claims(beliefs), self._by_pair)
        as_ends = np.bincount(graph.ends.ravel(), np.repeat(pair_beliefs, 2), graph.nodes)
        self._memberships = np.log1p(as_ends + candidates.members.spread(beliefs, graph.nodes))

    def weigh(self, candidates: Candidates, beliefs: Floats) -> tuple[Floats, Floats]:
        """Return totals over each candidate's pairs, and each member's need: its highest want."""
        beliefs = beliefs.astype(np.float32)
        totals = np.zeros((candidates.total, 9), np.float32)
        needs = np.zeros(len(candidates.members.items), np.float32)
        _weigh_rivals(
            *candidates.members,
            *candidates.pairs,
            self._graph.ends,
            beliefs,
            _claims(beliefs),
            self._by_pair,
            np.zeros(self._graph.nodes, np.float32),
            needs,
            totals,
        )
        return totals, needs

    def describe(self, candidates: Candidates, beliefs: Floats) -> Floats:
        """Return a (candidates, features) float32 array."""
        totals, needs = self.weigh(candidates, beliefs)
        places = Ragged(candidates.members.starts, np.arange(len(needs), dtype=np.int32))
        blocks = [
            np.stack([beliefs, np.log(beliefs + 0.002)], 1),
            np.log1p(totals),
            np.log1p(totals[:, :3] / candidates.pairs.sizes[:, None]),
            places.summarize(needs[:, None])[:, :, 0],
            candidates.members.summarize(self._memberships[:, None])[:, :, 0],
        ]
        return np.concatenate(blocks, axis=1, dtype=np.float32)


def _claims(beliefs: Floats) -> Floats:
    return np.asarray(-np.log1p(-0.99 * beliefs), np.float32)


@kernel
def _add_claims(
    bounds: Ints, pairs: Ints, sizes: Ints, beliefs: Floats, claims: Floats, by_pair: Floats
) -> None:
    for group in range(len(sizes)):
        for at in range(bounds[group], bounds[group + 1]):
            by_pair[pairs[at], CLAIM] += claims[group]
            by_pair[pairs[at], BELIEF] += beliefs[group]
            by_pair[pairs[at], SIZE] += beliefs[group] * sizes[group]
            by_pair[pairs[at], TOP_CLAIM] = max(by_pair[pairs[at], TOP_CLAIM], claims[group])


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
    """Sum and maximize over each group's pairs, and note its least contested pair."""
    for group in range(len(beliefs)):
        size, fewest = bounds[group + 1] - bounds[group], np.inf
        for at in range(pair_bounds[group], pair_bounds[group + 1]):
            pair = pairs[at]
            want = np.exp(claims[group] - by_pair[pair, CLAIM])
            want_but_for_best = np.exp(by_pair[pair, TOP_CLAIM] - by_pair[pair, CLAIM])
            rivals = max(by_pair[pair, BELIEF] - beliefs[group], 0)
            their_size = max(by_pair[pair, SIZE] / size - beliefs[group], 0) / (rivals + 0.05)
            totals[group, 0] += want
            totals[group, 1] += want_but_for_best
            totals[group, 2] += rivals
            totals[group, 3] = max(totals[group, 3], want)
            totals[group, 4] = max(totals[group, 4], want_but_for_best)
            totals[group, 5] = max(totals[group, 5], rivals)
            totals[group, 6] = max(totals[group, 6], their_size)
            if rivals < fewest:
                totals[group, 7], totals[group, 8], fewest = rivals, their_size, rivals
            for end in range(2):
                by_node[ends[pair, end]] = max(by_node[ends[pair, end]], want)
        for at in range(bounds[group], bounds[group + 1]):
            needs[at], by_node[members[at]] = by_node[members[at]], 0
