"""A prior that knows the names and nothing else."""

from dataclasses import dataclass

import numpy as np

from semwire.arrays import Floats
from semwire.inference.prediction import Prediction, Queries
from semwire.knowledge.base import KnowledgeBase


@dataclass(frozen=True)
class UniformPrior:
    """Every relation is as likely as any other, and so is every name in every slot."""

    knowledge: KnowledgeBase

    @property
    def revision(self) -> int:
        return self.knowledge.revision

    def relation_probabilities(self) -> Floats:
        return np.full(len(self.knowledge.relations), 1 / len(self.knowledge.relations))

    def predict(self, queries: Queries, limit: int) -> Prediction:
        count = len(queries.relations)
        nobody = np.zeros(0, np.int32), np.zeros(0, np.float32)
        return Prediction(np.zeros(count + 1, np.int64), *nobody, np.ones(count, np.float32))
