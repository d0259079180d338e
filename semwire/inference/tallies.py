"""Rows of figures for a few entities a query: the sparse form that evidence takes."""

from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints, kernel


class Tallies(NamedTuple):
    """Query q has a row of `figures` for each of `entities[starts[q]:starts[q + 1]]`."""

    starts: Ints  # (queries + 1,) int64
    entities: Ints  # (seats,) int32
    figures: Floats  # (seats, columns) float32
    totals: Floats  # (queries, columns) float32: each column summed over a query's seats

    @classmethod
    def blank(cls, queries: int, seats: int, columns: int) -> Self:
        """Room for a kernel to fill in. It must zero each seat that it takes."""
        return cls(
            np.zeros(queries + 1, np.int64),
            np.empty(seats, np.int32),
            np.empty((seats, columns), np.float32),
            np.zeros((queries, columns), np.float32),
        )

    def sum_up(self) -> None:
        """Bring `totals` up to date."""
        _sum_up(self)

    def about(self, owners: Ints, entities: Ints, names: int) -> Floats:
        """Look up pairs of a query, in rising order, and an entity. A pair with no seat gets 0."""
        figures = np.zeros((len(owners), self.figures.shape[1]), np.float32)
        _look_up(self, owners, entities, np.full(names, -1, np.int32), figures)
        return figures

    def add_to(self, matrix: Floats, column: int, weights: Floats) -> None:
        """Add one column, times a weight for each query, to a (queries, entities) matrix."""
        _add(self, column, weights.astype(np.float32), matrix)


@kernel
def _sum_up(tallies: Tallies) -> None:
    starts, _, figures, totals = tallies
    for query in range(len(totals)):
        for column in range(totals.shape[1]):
            total = np.float32(0)
            for seat in range(starts[query], starts[query + 1]):
                total += figures[np.uint64(seat), column]
            totals[query, column] = total


@kernel
def _look_up(tallies: Tallies, owners: Ints, entities: Ints, seats: Ints, figures: Floats) -> None:
    for at in range(len(owners)):
        query = owners[at]
        if at == 0 or query != owners[at - 1]:
            for seat in range(tallies.starts[query], tallies.starts[query + 1]):
                seats[tallies.entities[seat]] = seat
        if seats[entities[at]] >= tallies.starts[query]:
            for column in range(figures.shape[1]):
                figures[at, column] = tallies.figures[seats[entities[at]], column]


@kernel
def _add(tallies: Tallies, column: int, weights: Floats, matrix: Floats) -> None:
    for query in range(len(weights)):
        if weights[query]:
            for seat in range(tallies.starts[query], tallies.starts[query + 1]):
                amount = weights[query] * tallies.figures[seat, column]
                matrix[query, tallies.entities[seat]] += amount
