"""Everything that is stored, facts and plain groups alike, to be looked up by entity."""

from collections.abc import Sequence

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.graph import Graph
from semwire.groups.memory import Memory, Stored, rows_near
from semwire.groups.model import GroupModel
from semwire.groups.ragged import Ragged
from semwire.groups.roles import UNTYPED
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.vocabulary import Vocabulary

UNINDEXED_FACTS = 2000
"""Up to this many new facts are read whole for each graph. Then the index is made afresh."""
MOST_REPEATS = 8


class Archive:
    """Reads the knowledge base as it is now, so a delta counts at once."""

    def __init__(self, knowledge: KnowledgeBase, model: GroupModel) -> None:
        self._knowledge, self._names = knowledge, model.names
        self._plain = Stored(model.plain, np.full(model.plain.rows, UNTYPED))
        self._plain_index = model.plain.transposed(len(model.names))
        self._fact_index, self._indexed = Ragged.of([]), 0

    def recall(self, graph: Graph, names: Sequence[str]) -> Memory:
        """Gather the stored groups around a graph whose nodes have these names."""
        facts, entities = self._facts(), _numbers(self._knowledge.entities, names)
        if facts.members.rows > self._indexed + UNINDEXED_FACTS:
            self._fact_index = facts.members.transposed(len(self._knowledge.entities))
            self._indexed = facts.members.rows
        rows = rows_near(self._fact_index, entities)
        rows = np.append(rows, np.arange(self._indexed, facts.members.rows))
        facts = facts.take(rows[self._knowledge.table.counts[rows] > 0])

        members = _numbers(self._names, names)
        plain = self._plain.take(rows_near(self._plain_index, members))
        stored = facts.renumbered(entities, len(self._knowledge.entities)).plus(
            plain.renumbered(members, len(self._names))
        )
        return Memory(graph, stored, *self.relations())

    def everything(self) -> Stored:
        """Every group in one numbering, listed as often as it was seen, within reason."""
        names = Vocabulary(self._knowledge.entities)
        numbers = np.array([names.add(name) for name in self._names], np.int32)
        plain = Ragged(self._plain.members.starts, numbers[self._plain.members.items])
        counts = np.minimum(self._knowledge.table.counts, MOST_REPEATS)
        facts = self._facts().take(np.repeat(np.arange(len(counts)), counts))
        return facts.plus(Stored(plain, self._plain.relations))

    def relations(self) -> tuple[Ints, Floats]:
        """Each relation's arity, and how many facts it has."""
        table = self._knowledge.table
        arities = np.array([relation.arity for relation in self._knowledge.relations], np.int64)
        return arities, np.bincount(table.relations, table.counts > 0, len(arities)).astype(float)

    def _facts(self) -> Stored:
        table = self._knowledge.table
        return Stored(Ragged(table.starts, table.members), table.relations)


def _numbers(vocabulary: Vocabulary[str], names: Sequence[str]) -> Ints:
    return np.fromiter(map(vocabulary.find, names), np.int64, len(names))
