"""From the symbols of embeddings to a ranked list of phrases for each."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.link.embedding import positions_of
from semwire.link.observations import Observations
from semwire.link.prefix_tree import PrefixTree
from semwire.link.search import Bias, Findings, search
from semwire.link.words import MAX_WORDS

_NEGLIGIBLE = 0.15  # A posterior so small is not worth a call of the prior.
_WANTS_PER_PASS = 32


class Shortlist(NamedTuple):
    """The phrases that an embedding most likely is, best first, with their posterior (Eq. 8)."""

    tokens: Ints  # (phrases, MAX_WORDS)
    hashes: Ints  # (phrases,)
    probabilities: Floats  # (phrases,): they sum to the chance that the list holds what was sent


def shortlists(
    tree: PrefixTree,
    heard: Observations,
    spans: Ints,
    salts: Ints,
    efforts: Ints,
    limit: int,
    bias: Bias,
) -> list[Shortlist]:
    """List at most `limit` phrases for each embedding, whose symbols lie in `spans[e]`.

    The kernel cannot call the prior. It reports the prefixes that it missed, and runs again on
    those embeddings once the tree has them. Only a depth-first search never lists nothing.
    """
    if tree.is_full:
        tree.clear()
    tables = tree.source.lexicon.tables
    positions = positions_of(heard.streams, heard.offsets)
    readings = np.column_stack([heard.values, *heard.linearized()])
    depth_first = bias.depth > 0
    lists: dict[int, Shortlist] = {}
    todo = np.arange(len(salts))
    while len(todo):
        found = _blank(len(todo), limit, 1 if depth_first else _WANTS_PER_PASS)
        embeddings = spans[todo], salts[todo], efforts[todo]
        search(tables, tree.nodes, positions, readings, *embeddings, bias, found)
        again = found.counts == 0 if depth_first else found.waiting > _NEGLIGIBLE
        for row in np.flatnonzero(~again):
            kept = row, slice(found.counts[row])
            lists[todo[row]] = Shortlist(
                found.tokens[kept].copy(),
                found.hashes[kept].copy(),
                found.probabilities[kept].copy(),
            )
        if len(todo := todo[again]):
            wanted = found.wanted[again]
            tree.grow(np.unique(wanted[wanted >= 0]))
    return [lists[e] for e in range(len(salts))]


def _blank(embeddings: int, limit: int, wants: int) -> Findings:
    return Findings(
        np.empty(embeddings, np.int64),
        np.empty((embeddings, limit, MAX_WORDS), np.int32),
        np.empty((embeddings, limit), np.uint64),
        np.empty((embeddings, limit)),
        np.empty(embeddings),
        np.full((embeddings, wants), -1),
    )
