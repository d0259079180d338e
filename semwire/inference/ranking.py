"""The largest entries of each row of a matrix, without sorting the rest."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel

_BLOCK = 64  # A run of this many entries is skipped whole if none is above the floor.


class Ranking(NamedTuple):
    """Row r ranks `columns[starts[r]:starts[r + 1]]`, largest first, lowest column on a tie."""

    starts: Ints  # (rows + 1,) int64
    columns: Ints  # (ranked,) int32
    values: Floats  # (ranked,) float32

    @property
    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def rank(matrix: Floats, limit: int, floor: float = 0) -> Ranking:
    """Rank at most `limit` entries a row of a float32 matrix, among those above `floor` ≥ 0.

    Positive floats sort as their bits do, so a value and its column sort as one integer.

    >>> rank(np.array([[0.1, 0.7, 0.0, 0.2]], np.float32), limit=2).columns
    array([1, 3], dtype=int32)
    """
    keys = np.empty(matrix.shape, np.int64)
    lengths = np.empty(len(matrix), np.int64)
    _pack(matrix.view(np.int32), np.float32(floor).view(np.int32), keys, lengths)
    rows = []
    for row, length in zip(keys, lengths.tolist(), strict=True):
        if length > limit:
            row[:length].partition(limit)
        best = row[: min(length, limit)]
        best.sort()
        rows.append(best)
    packed = np.concatenate(rows)
    starts = np.concatenate([[0], np.minimum(lengths, limit).cumsum()])
    values = (-(packed >> 32)).astype(np.int32).view(np.float32)
    return Ranking(starts, packed.astype(np.int32), values)


@kernel
def _pack(bits: Ints, floor: np.int32, keys: Ints, lengths: Ints) -> None:
    for row in range(len(bits)):
        length, values, packed = np.uint64(0), bits[row], keys[row]
        for start in range(0, len(values), _BLOCK):
            block, highest = values[start : start + _BLOCK], floor
            for at in range(len(block)):
                highest = max(highest, block[at])
            for at in range(len(block) if highest > floor else 0):
                packed[length] = -np.int64(block[at]) << 32 | start + at
                length += np.uint64(block[at] > floor)
        lengths[row] = length
