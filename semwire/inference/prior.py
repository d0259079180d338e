"""P(entity at a position | relation, any subset of the other slots, knowledge base)."""

from collections.abc import Iterator

import numpy as np

from semwire.arrays import Floats
from semwire.facts import MAX_ARITY, Fact
from semwire.inference.index import Index
from semwire.inference.judge import Judge
from semwire.inference.model import Model
from semwire.inference.prediction import UNKNOWN, Prediction, Queries
from semwire.inference.ranking import rank
from semwire.knowledge.base import KnowledgeBase

NEGLIGIBLE = 0.002
"""A name is not listed if its probability is under this, divided by the number of names."""


class Prior:
    """Follows the knowledge base, so a delta counts at once. It is not thread-safe.

    Without a model it weighs the evidence by fixed first guesses.
    """

    def __init__(self, knowledge: KnowledgeBase, model: Model | bytes | None = None) -> None:
        self.knowledge = knowledge
        self.index = Index(knowledge)
        self._swaps = 0
        self.use(model)

    @property
    def revision(self) -> int:
        """Grows whenever an answer may have changed."""
        return self.knowledge.revision + self._swaps

    @property
    def model(self) -> Model:
        return self._judge.model

    def use(self, model: Model | bytes | None) -> None:
        """Swap the model."""
        model = Model.from_bytes(model) if isinstance(model, bytes) else model
        self._judge = Judge(self.index, model or Model())
        self._swaps += 1

    def distributions(self, queries: Queries) -> Iterator[Floats]:
        """Yield the probability of every name, as (a few queries, entities) matrices."""
        return map(self._judge.probabilities, self._judge.batches(queries))

    def predict(self, queries: Queries, limit: int) -> Prediction:
        """List at most `limit` entities a query: fewer, where the others are negligible."""
        count, names = len(queries.relations), len(self.knowledge.entities)
        if not count or not names:
            nobody = np.zeros(0, np.int32), np.zeros(0, np.float32)
            return Prediction(np.zeros(count + 1, np.int64), *nobody, np.ones(count, np.float32))
        rankings, rests = [], []
        for probabilities in self.distributions(queries):
            rankings.append(ranking := rank(probabilities, limit, NEGLIGIBLE / names))
            probabilities[ranking.owners, ranking.columns] = 0
            rests.append(probabilities @ np.ones(names, np.float32))
        lengths = np.concatenate([[0], *(np.diff(ranking.starts) for ranking in rankings)])
        return Prediction(
            lengths.cumsum(),
            np.concatenate([ranking.columns for ranking in rankings]),
            np.concatenate([ranking.values for ranking in rankings]),
            np.concatenate(rests).clip(
                min=np.where(lengths[1:] < names, 1e-9, 0), dtype=np.float32
            ),
        )

    def relation_probabilities(self) -> Floats:
        """Each relation's share of the facts, with half a fact added to each."""
        counts = self.index.relation_counts + 0.5
        return np.asarray(counts / counts.sum())

    def warm_up(self) -> None:
        """Compile the kernels now, so that the first query does not wait for it."""
        slots = np.full((1, MAX_ARITY), UNKNOWN, np.int32)
        query = Queries(np.zeros(1, np.int32), slots, np.zeros(1, np.int32))
        Prior(KnowledgeBase.of([Fact("warm", ("up",))])).predict(query, 1)
        if self.knowledge.relations:
            self.predict(query, 1)
