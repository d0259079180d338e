"""The subspace scorer (HISR Eqs. 35 and 42), on embeddings that training has already refined.

For a gap at position p, each known entity's embedding z_j is bound to its position,

    x_j = z_j ∘ a(r, j, p) + Θ(z_j) ∘ b(r, j, p),

where the shift Θ swaps the halves of a vector. The x_j and their pairwise products are summed,
and pass a residual layer. A candidate's score is the dot product of that with its own embedding.
"""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.inference.network import Tensor, Weights, relu, shift, sum_by, take
from semwire.inference.prediction import UNKNOWN, Queries

_LARGEST = np.float32(1e28)  # A cap on exp(score) that is cheaper than subtracting the maximum.


class Bindings(NamedTuple):
    """The known entities of some queries, flat, with the rows of their role vectors."""

    owners: Tensor  # (known,) queries, in rising order
    pairs: Tensor  # (known,) the row for (relation, position j, gap p)
    gaps: Tensor  # (queries,) the row for (relation, gap p, gap p)


def bind(queries: Queries, arities: Ints, first_pairs: Ints) -> tuple[Ints, Bindings]:
    """List the known entities. Both arguments have one value for each query's relation."""
    owners, positions = np.nonzero(queries.slots != UNKNOWN)
    first = first_pairs + queries.positions * arities
    bindings = Bindings(owners, first[owners] + positions, first + queries.positions)
    return queries.slots[owners, positions], bindings


def ask(weights: Weights, embeddings: Tensor, bindings: Bindings) -> Tensor:
    """Turn the (known, d) embeddings of the known entities into (queries, d) questions."""
    owners, pairs, gaps = bindings
    count, shifted = len(gaps), shift(embeddings)
    bound = embeddings * take(weights["keep"], pairs) + shifted * take(weights["swap"], pairs)
    total = sum_by(owners, bound, count)
    products = total * total - sum_by(owners, bound * bound, count)
    question = total + products * take(weights["swap"], gaps) + take(weights["keep"], gaps)
    hidden = relu(question @ weights["expand"] + take(weights["expand_bias"], gaps))
    return question + hidden @ weights["contract"]


class Scorer:
    """A trained scorer, renumbered for one knowledge base."""

    def __init__(self, weights: Weights, numbers: Ints, first_pairs: Ints) -> None:
        """`numbers` has the knowledge base's number for each trained entity, or UNKNOWN."""
        order = np.argsort(numbers)[np.count_nonzero(numbers == UNKNOWN) :]
        self._weights, self._first_pairs = weights, first_pairs
        self._numbers = numbers[order].astype(np.int32)
        # A candidate's bias is one more coordinate, so that one matrix product scores it.
        self._candidates = np.column_stack([weights["embeddings"], weights["biases"]])[order]
        self._rows = np.full(self._numbers.max(initial=0) + 2, UNKNOWN, np.int32)
        self._rows[self._numbers] = np.arange(len(order))

    def score(self, queries: Queries, trained_as: Ints, arities: Ints, scores: Floats) -> None:
        """Write exp(score) into the zeroed (queries, entities) `scores`.

        `trained_as` has each query's relation as numbered in training, or UNKNOWN. Relations and
        entities that came after training get no score.
        """
        asked = np.flatnonzero(trained_as != UNKNOWN)
        if not len(asked) or not len(self._numbers):
            return
        slots = self._rows[queries.slots[asked].clip(max=len(self._rows) - 1)]
        renumbered = Queries(trained_as[asked], slots, queries.positions[asked])
        known, bindings = bind(renumbered, arities[asked], self._first_pairs[trained_as[asked]])
        questions = ask(self._weights, self._candidates[known, :-1], bindings)
        logits = np.column_stack([questions, np.ones(len(asked), np.float32)]) @ self._candidates.T
        with np.errstate(over="ignore"):
            _scatter(np.exp(logits, out=logits), asked, self._numbers, scores)


@kernel
def _scatter(values: Floats, rows: Ints, columns: Ints, matrix: Floats) -> None:
    for at in range(len(rows)):
        source, target = values[at], matrix[rows[at]]
        for column in range(len(columns)):
            target[np.uint32(columns[column])] = min(source[column], _LARGEST)
