"""The knowledge base in memory (HISR Eq. 13), as flat arrays that compiled kernels can walk."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, Self, cast

import numpy as np

from semwire.arrays import Ints, with_room
from semwire.facts import Fact, Relation
from semwire.knowledge.vocabulary import Vocabulary


class FactTable(NamedTuple):
    """One row for each distinct fact ever stored. Rows are appended, and never move."""

    relations: Ints  # (rows,) int32 relation numbers
    starts: Ints  # (rows + 1,) int64: row f holds members[starts[f]:starts[f + 1]]
    members: Ints  # (incidences,) int32 entity numbers, in each fact's order
    counts: Ints  # (rows,) int64: how often the fact was seen; 0 once removed


Watcher = Callable[[Ints, Ints], None]
"""Hears of each update: the rows that it touched, and how much each one's count grew."""


class KnowledgeBase:
    """Names, relations, and facts with their counts. An update costs time by its own size.

    It is not thread-safe: its owner keeps updates apart from reads.
    """

    def __init__(self) -> None:
        self.entities: Vocabulary[str] = Vocabulary()
        self.relations: Vocabulary[Relation] = Vocabulary()
        self.revision = 0  # Grows with every update, so that a cache can tell that it is stale.
        self.watchers: list[Watcher] = []
        self._rows: dict[bytes, int] = {}
        self._relations = np.zeros(0, np.int32)
        self._starts = np.zeros(1, np.int64)
        self._members = np.zeros(0, np.int32)
        self._counts = np.zeros(0, np.int64)

    @classmethod
    def of(cls, facts: Iterable[Fact], names: Iterable[str] = ()) -> Self:
        """Build a knowledge base from gapless facts, which may repeat, and further names."""
        knowledge = cls()
        knowledge.update(Counter(facts), names)
        return knowledge

    @property
    def table(self) -> FactTable:
        """Views of the rows, good until the next update."""
        rows = len(self._rows)
        return FactTable(
            self._relations[:rows],
            self._starts[: rows + 1],
            self._members[: self._starts[rows]],
            self._counts[:rows],
        )

    def update(self, counts: Mapping[Fact, int], names: Iterable[str] = ()) -> None:
        """Set each fact's count, where 0 removes it, and declare names."""
        rows = np.fromiter(map(self._row_for, counts), np.int64, len(counts))
        for name in names:
            self.entities.add(name)
        growth = np.fromiter(counts.values(), np.int64, len(counts)) - self._counts[rows]
        self._counts[rows] += growth
        self.revision += 1
        for watcher in self.watchers:
            watcher(rows, growth)

    def count(self, fact: Fact) -> int:
        """How often the fact was seen: 0 if it is not stored."""
        members = [self.entities.find(name or "") for name in fact.entities]
        row = self._rows.get(_key(self.relations.find(fact.signature), members))
        return 0 if row is None else int(self._counts[row])

    def fact(self, row: int) -> Fact:
        members = self._members[self._starts[row] : self._starts[row + 1]].tolist()
        relation = self.relations[self._relations[row]]
        return Fact(relation.name, tuple(self.entities[member] for member in members))

    def __iter__(self) -> Iterator[Fact]:
        return map(self.fact, np.flatnonzero(self.table.counts).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self.table.counts))

    def _row_for(self, fact: Fact) -> int:
        relation = self.relations.add(fact.signature)
        members = [self.entities.add(cast(str, name)) for name in fact.entities]
        rows = len(self._rows)
        row = self._rows.setdefault(_key(relation, members), rows)
        if row == rows:
            start = self._starts[row]
            self._relations = with_room(self._relations, row + 1)
            self._counts = with_room(self._counts, row + 1)
            self._starts = with_room(self._starts, row + 2)
            self._members = with_room(self._members, start + len(members))
            self._relations[row] = relation
            self._starts[row + 1] = start + len(members)
            self._members[start : start + len(members)] = members
        return row


def _key(relation: int, members: list[int]) -> bytes:
    return array("i", [relation, *members]).tobytes()
