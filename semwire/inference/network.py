"""What lets one forward pass run in torch, to train, and in NumPy, to serve.

The networks use only `@`, arithmetic, `clip` and the few functions here.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semwire.arrays import Ints
from semwire.facts import Relation

Tensor = Any
"""A NumPy array or a torch tensor."""
Weights = Mapping[str, Tensor]


def relu(values: Tensor) -> Tensor:
    return values.clip(min=0) if isinstance(values, np.ndarray) else values.relu()


def take(table: Tensor, rows: Tensor) -> Tensor:
    """Return `table[rows]`, by the call whose gradient is cheapest."""
    return (
        table.take(rows, axis=0) if isinstance(table, np.ndarray) else table.index_select(0, rows)
    )


def shift(vectors: Tensor) -> Tensor:
    """Swap the two halves of each row."""
    half = vectors.shape[1] // 2
    return np.roll(vectors, half, 1) if isinstance(vectors, np.ndarray) else vectors.roll(half, 1)


def sum_by(owners: Tensor, values: Tensor, count: int) -> Tensor:
    """Sum the rows of `values` that have the same owner. Shape: (count, ...)."""
    if isinstance(values, np.ndarray):
        return (owners == np.arange(count)[:, None]).astype(values.dtype) @ values
    return values.new_zeros((count, *values.shape[1:])).index_add(0, owners, values)


def first_rows(relations: Sequence[Relation], power: int = 1) -> Ints:
    """Lay out a table with `arity ** power` rows a relation: where each starts, then its length.

    >>> first_rows([Relation("crew", 4), Relation("orbits", 2)])
    array([0, 4, 6])
    """
    return np.cumsum([0, *(relation.arity**power for relation in relations)])
