"""The prior, cached by prefix in arrays that the search kernel can read."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel, with_room
from semwire.inference.prediction import Prediction
from semwire.link.sources import Source, ranked
from semwire.link.words import MAX_WORDS

ROOT = 0
MAX_EDGES = 2**24  # About 200 MB.

_FIRST_TIER = 24
_TIER_GROWTH = 4
_ROOM_FOR_NEW_NAMES = 1e-6
_THIN_TAIL = 0.003  # Of the probability.
_FLAT_TAIL = 3  # Times the mean probability of the unlisted tokens.


class Nodes(NamedTuple):
    """A node is a prefix of a phrase. Its edges are the listed tokens that may come next."""

    branches: Ints  # (nodes - 1,) sorted: the `branch` that leads to each node but the root
    children: Ints  # (nodes - 1,): the node that it leads to
    starts: Ints  # (nodes + 1,): node n has edges starts[n]:starts[n + 1], the likeliest first
    rest: Floats  # (nodes,): the probability of all unlisted tokens together
    tokens: Ints  # (edges,)
    log_probabilities: Floats  # (edges,)
    tails: Floats  # (edges,): the probability of this token or any less likely one


@kernel
def branch(node: int, token: int) -> int:
    return node << 32 | token


@kernel
def child_of(nodes: Nodes, wanted: int) -> int:
    """The node that a branch leads to, or -1 if it has not been grown."""
    low, high = 0, len(nodes.branches)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes.branches[middle] < wanted else (low, middle)
    found = low < len(nodes.branches) and nodes.branches[low] == wanted
    return int(nodes.children[low]) if found else -1


@kernel
def tier(nodes: Nodes, node: int, rank: int, alphabet: int) -> tuple[Ints, Floats, float, int]:
    """The next tokens to score, from `rank` on, and their ln priors. Unlisted tokens come last.

    Then the share of the probability from `rank` on that lies past them, and the next tier's size.
    """
    first, end = nodes.starts[node] + rank, nodes.starts[node + 1]
    unlisted = alphabet - (end - nodes.starts[node])
    if first < end:
        stop = min(end, first + max(_FIRST_TIER, _TIER_GROWTH * rank))
        later = nodes.tails[stop] if stop < end else nodes.rest[node]
        size = (
            min(end - stop, _TIER_GROWTH * (stop - nodes.starts[node])) if stop < end else unlisted
        )
        share = np.float64(later) / nodes.tails[first]
        return nodes.tokens[first:stop], nodes.log_probabilities[first:stop], share, size
    tokens, log_priors = np.empty(alphabet, np.int32), np.empty(alphabet, np.float32)
    each = np.log(nodes.rest[node] / unlisted)
    for token in range(alphabet):
        tokens[token], log_priors[token] = token, each
    for edge in range(nodes.starts[node], end):
        log_priors[nodes.tokens[edge]] = -np.inf
    return tokens, log_priors, 0.0, 0


class PrefixTree:
    """Grows where the search asks it to, many nodes to one call of the prior."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.clear()

    def clear(self) -> None:
        self._size = 0
        self._prefixes = np.zeros((1, MAX_WORDS), np.int32)
        self._lengths = np.zeros(1, np.int64)
        integers, floats = np.zeros(0, np.int64), np.zeros(0, np.float32)
        starts, tokens = np.zeros(1, np.int64), np.zeros(0, np.int32)
        self.nodes = Nodes(integers, integers, starts, floats, tokens, floats, floats)
        self._append(ranked(self.source.relation_probabilities()))

    @property
    def is_full(self) -> bool:
        return bool(self.nodes.starts[self._size] > MAX_EDGES)

    def grow(self, branches: Ints) -> None:
        """Add the nodes that these sorted, distinct branches lead to."""
        parents, tokens = np.divmod(branches, 2**32)
        children = self._size + np.arange(len(branches))
        prefixes, lengths = self._prefixes[parents], self._lengths[parents] + 1
        prefixes[np.arange(len(branches)), lengths - 1] = tokens
        self._append(self.source.next_words(prefixes, lengths))
        self._prefixes = with_room(self._prefixes, self._size)
        self._lengths = with_room(self._lengths, self._size)
        self._prefixes[children], self._lengths[children] = prefixes, lengths
        places = np.searchsorted(self.nodes.branches, branches)
        self.nodes = self.nodes._replace(
            branches=np.insert(self.nodes.branches, places, branches),
            children=np.insert(self.nodes.children, places, children),
        )

    def regrow(self, probability: float, limit: int) -> None:
        """Start afresh with up to `limit` prefixes that are at least this probable."""
        self.clear()
        arities = self.source.lexicon.tables.arities
        first, masses = ROOT, np.ones(1)
        while first < self._size < limit and self.nodes.starts[self._size] < MAX_EDGES / 4:
            starts = self.nodes.starts[first : self._size + 1]
            parents = np.repeat(np.arange(first, self._size), np.diff(starts))
            tokens = self.nodes.tokens[starts[0] : starts[-1]]
            masses = masses[parents - first] * np.exp(
                self.nodes.log_probabilities[starts[0] : starts[-1]]
            )
            relations = tokens if first == ROOT else self._prefixes[parents, 0]
            likely = np.flatnonzero(
                (masses >= probability) & (self._lengths[parents] < arities[relations])
            )
            likely = likely[np.argsort(-masses[likely])[: limit - self._size]]
            branches, order = np.unique(parents[likely] << 32 | tokens[likely], return_index=True)
            first, masses = self._size, masses[likely[order]]
            if len(branches):
                self.grow(branches)

    def _append(self, prediction: Prediction) -> None:
        first, self._size = self._size, self._size + len(prediction.rest)
        edges = self.nodes.starts[first] + len(prediction.entities)
        self.nodes = self.nodes._replace(
            starts=with_room(self.nodes.starts, self._size + 1),
            rest=with_room(self.nodes.rest, self._size),
            tokens=with_room(self.nodes.tokens, edges),
            log_probabilities=with_room(self.nodes.log_probabilities, edges),
            tails=with_room(self.nodes.tails, edges),
        )
        _write(self.nodes, first, prediction, len(self.source.lexicon.words))


@kernel
def _write(nodes: Nodes, first_node: int, prediction: Prediction, alphabet: int) -> None:
    """Store a node for each query. A tail that is very thin or nearly flat is left unlisted."""
    for query in range(len(prediction.rest)):
        node, first, end = (
            first_node + query,
            prediction.starts[query],
            prediction.starts[query + 1],
        )
        tail = max(np.float64(prediction.rest[query]), _ROOM_FOR_NEW_NAMES)
        while node != ROOT and end > first + _FIRST_TIER:
            last = prediction.probabilities[end - 1]
            if tail + last > _THIN_TAIL and last * (alphabet - (end - first)) > _FLAT_TAIL * tail:
                break
            tail, end = tail + last, end - 1
        nodes.rest[node], nodes.starts[node + 1] = tail, nodes.starts[node] + end - first
        for rank in range(end - first - 1, -1, -1):
            edge, probability = nodes.starts[node] + rank, prediction.probabilities[first + rank]
            tail += probability
            nodes.tokens[edge] = prediction.entities[first + rank]
            nodes.log_probabilities[edge], nodes.tails[edge] = np.log(probability), tail
