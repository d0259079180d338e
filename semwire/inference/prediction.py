"""What a prior is asked, and what it answers. Nothing here needs torch."""

from typing import NamedTuple, Protocol

from semwire.arrays import Floats, Ints
from semwire.knowledge.base import KnowledgeBase

UNKNOWN = -1


class Queries(NamedTuple):
    """Each query asks who stands at one position of a relation, given some of its other slots."""

    relations: Ints  # (queries,) int32 relation numbers in the knowledge base
    slots: Ints  # (queries, MAX_ARITY) int32 entity numbers, or UNKNOWN
    positions: Ints  # (queries,) int32, counted from 0


class Prediction(NamedTuple):
    """For each query, its likely entities, best first. The other names share the rest evenly.

    Query q lists `entities[starts[q]:starts[q + 1]]`. Its probabilities sum to `1 - rest[q]`, and
    `rest[q]` is above 0 unless every name is listed.
    """

    starts: Ints  # (queries + 1,) int64
    entities: Ints  # (listed,) int32
    probabilities: Floats  # (listed,) float32, all above 0
    rest: Floats  # (queries,) float32


class Predictor(Protocol):
    """P(entity at a position | relation, any subset of the other slots, knowledge base)."""

    @property
    def knowledge(self) -> KnowledgeBase: ...

    @property
    def revision(self) -> int:
        """Grows whenever an answer may have changed."""
        ...

    def relation_probabilities(self) -> Floats:
        """(relations,): how likely a fact is to be of each."""
        ...

    def predict(self, queries: Queries, limit: int) -> Prediction:
        """List at most `limit` entities a query: fewer, where the others are about equal."""
        ...
