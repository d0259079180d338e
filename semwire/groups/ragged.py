"""Rows of unequal length in two flat arrays: how groups, neighbours and pairs are held."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Bools, Floats, Ints, kernel


class Ragged(NamedTuple):
    """Row r holds `items[starts[r]:starts[r + 1]]`.

    >>> rows = Ragged.of([[4, 5], [], [5, 0, 1]])
    >>> rows.take(np.array([2, 0])).lists()
    [[5, 0, 1], [4, 5]]
    >>> rows.transposed(6).lists()
    [[2], [2], [], [], [0], [0, 2]]
    """

    starts: Ints  # (rows + 1,) int64
    items: Ints  # (total,) int32

    @classmethod
    def sized(cls, sizes: Ints, items: Ints) -> Self:
        starts = np.zeros(len(sizes) + 1, np.int64)
        sizes.cumsum(out=starts[1:])
        return cls(starts, np.ascontiguousarray(items, np.int32))

    @classmethod
    def of(cls, rows: Collection[Collection[int]]) -> Self:
        sizes = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls.sized(sizes, np.fromiter(chain.from_iterable(rows), np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> Self:
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.sized(sizes, np.concatenate([part.items for part in parts]))

    @property
    def rows(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each item."""
        return np.arange(self.rows, dtype=np.int32).repeat(self.sizes)

    def take(self, rows: Ints, last: int | None = None) -> "Ragged":
        """Return these rows: whole, or only the `last` items of each."""
        ends = self.starts[rows + 1]
        sizes = ends - self.starts[rows]
        if last is not None:
            sizes = np.minimum(sizes, last)
        shifts = (ends - sizes.cumsum()).repeat(sizes)
        return Ragged.sized(sizes, self.items[shifts + np.arange(len(shifts))])

    def where(self, kept: Bools) -> "Ragged":
        """Return every row, with only the items that are marked."""
        before = np.zeros(len(kept) + 1, np.int64)
        kept.cumsum(out=before[1:])
        return Ragged(before[self.starts], self.items[kept])

    def transposed(self, columns: int) -> "Ragged":
        """For each item value below `columns`, the rows that hold it, in order."""
        order = np.argsort(self.items, kind="stable")
        return Ragged.sized(np.bincount(self.items, minlength=columns), self.owners[order])

    def spread(self, values: Floats | Ints | Bools, columns: int) -> Floats:
        """For each item value below `columns`, the sum of `values` over the rows that hold it."""
        return np.bincount(self.items, values.repeat(self.sizes), columns).astype(np.float32)

    def summarize(self, table: Floats | Ints) -> Floats:
        """The least, mean and greatest of the rows of `table` that each row's items name.

        A (values, columns) table gives a (rows, 3, columns) array, with zeros for an empty row.
        """
        summary = np.zeros((self.rows, 3, table.shape[1]), np.float32)
        _summarize(self.starts, self.items, np.ascontiguousarray(table, np.float32), summary)
        return summary

    def lists(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[start:end] for start, end in pairwise(self.starts.tolist())]

    def batches(self, items: int) -> Iterable[Ints]:
        """Split the row numbers into runs that hold about `items` items each."""
        cuts = np.searchsorted(self.starts, np.arange(items, len(self.items), items))
        return (run for run in np.split(np.arange(self.rows), cuts) if len(run))


@kernel
def _summarize(starts: Ints, items: Ints, table: Floats, summary: Floats) -> None:
    for row in range(len(starts) - 1):
        first, end = starts[row], starts[row + 1]
        if first == end:
            continue
        for column in range(table.shape[1]):
            least = total = greatest = table[items[first], column]
            for at in range(first + 1, end):
                value = table[items[at], column]
                least, total, greatest = min(least, value), total + value, max(greatest, value)
            summary[row, 0, column] = least
            summary[row, 1, column] = total / (end - first)
            summary[row, 2, column] = greatest
