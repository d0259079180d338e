"""The stored facts that answer a query, and those that support a guess."""

import numpy as np

from semwire.arrays import Ints
from semwire.inference.index import Index
from semwire.inference.prediction import UNKNOWN


def matching(index: Index, relation: int, slots: tuple[int, ...]) -> Ints:
    """The stored facts that agree with every known slot, most seen first. Shape: (facts, arity)."""
    table = index.source.table
    if known := [entity for entity in slots if entity != UNKNOWN]:
        rows = min(map(index.rows_holding, known), key=len)
        rows = rows[table.relations[rows] == relation]
    else:
        rows = np.flatnonzero(table.relations == relation)
    for position, entity in enumerate(slots):
        if entity != UNKNOWN:
            rows = rows[table.members[table.starts[rows] + position] == entity]
    counts = table.counts[rows]
    rows = rows[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]]
    return table.members.take(table.starts[rows, None] + np.arange(len(slots)))


def supporting(index: Index, guessed: set[int], given: set[int], limit: int) -> list[int]:
    """The rows that tie a guessed entity to the most other entities of its fact.

    Among equals, the most seen comes first, and then the newest.
    """
    if not guessed:
        return []
    rows = np.unique(np.concatenate([index.rows_holding(entity) for entity in guessed]))
    shared = np.zeros(len(rows), np.int64)
    for entity in guessed | given:
        shared += np.isin(rows, index.rows_holding(entity))
    counts = index.source.table.counts[rows]
    order = np.lexsort((rows, counts, shared))[::-1]
    useful = (counts > 0) & (shared >= min(2, len(guessed | given)))
    best: list[int] = rows[order[useful[order]][:limit]].tolist()
    return best
