"""The moves that the sampler may propose.

A move is a row of three candidates, (whole, part, part), where a part may be NOBODY. Forwards it
replaces a copy of the whole by a copy of each part, and backwards it undoes that.
"""

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates, locate
from semwire.groups.graph import ABSENT, Graph

NOBODY = -1


def add_or_remove(rows: Ints) -> Ints:
    return _moves(rows)


def grow_or_shrink(graph: Graph, candidates: Candidates) -> Ints:
    """Link each candidate to those that lack one of its members."""
    wholes = candidates.members.owners
    smaller = candidates.keys[wholes] - graph.tags[candidates.members.items]
    parts = locate(smaller, candidates.keys)
    return _moves(wholes[parts != ABSENT], parts[parts != ABSENT])


def split_or_merge(shrinks: Ints) -> Ints:
    """Link each candidate to two that each lack one member of it, and so have it as their union."""
    wholes, parts = shrinks[:, 0], shrinks[:, 1]
    siblings = np.flatnonzero(wholes[1:] == wholes[:-1])
    return _moves(wholes[siblings], parts[siblings], parts[siblings + 1])


def exchange(graph: Graph, candidates: Candidates, log_odds: Floats) -> Ints:
    """Link rivals: candidates that hold the same least shared pair, in order of their log-odds."""
    pairs = candidates.pairs
    if not pairs.rows:
        return _moves(np.arange(0))
    rarity = graph.shared.astype(np.int64) << 32 | np.arange(graph.pairs)
    rarest = np.minimum.reduceat(rarity[pairs.items], pairs.starts[:-1])
    order = np.lexsort((log_odds, rarest))
    rivals = np.flatnonzero(rarest[order[1:]] == rarest[order[:-1]])
    return _moves(order[rivals], order[rivals + 1])


def all_moves(graph: Graph, candidates: Candidates, log_odds: Floats) -> Ints:
    shrinks = grow_or_shrink(graph, candidates)
    swaps = exchange(graph, candidates, log_odds)
    return np.concatenate(
        [add_or_remove(np.arange(candidates.total)), shrinks, split_or_merge(shrinks), swaps]
    )


def _moves(*columns: Ints) -> Ints:
    moves = np.full((len(columns[0]), 3), NOBODY, np.int32)
    moves[:, : len(columns)] = np.transpose(columns)
    return moves
