"""The knowledge base in memory (HISR Eq. 13), as flat arrays that compiled kernels can walk."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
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

    @classmethod
    def of(
        cls, counts: Mapping[Fact, int], entities: Vocabulary[str], relations: Vocabulary[Relation]
    ) -> Self:
        """Tabulate gapless facts, adding their names to the vocabularies."""
        return cls(
            relations.add_all(fact.signature for fact in counts),
            _starts_of(np.fromiter((len(fact.entities) for fact in counts), np.int64)),
            entities.add_all(cast(Iterable[str], (e for fact in counts for e in fact.entities))),
            np.fromiter(counts.values(), np.int64),
        )

    def select(self, rows: Ints) -> "FactTable":
        """Copy some rows into a table of their own."""
        arities = self.starts[rows + 1] - self.starts[rows]
        starts = _starts_of(arities)
        slots = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], arities)
        return FactTable(self.relations[rows], starts, self.members[slots], self.counts[rows])


Watcher = Callable[[Ints, Ints], None]
"""Hears of each update: the rows that it touched, and how much each one's count grew."""


class KnowledgeBase:
    """Names, relations, and facts with their counts. An update costs time by its own size.

    It is not thread-safe: its owner keeps updates apart from reads.
    """

    def __init__(self) -> None:
        self.entities: Vocabulary[str] = Vocabulary()
        self.relations: Vocabulary[Relation] = Vocabulary()
        self.roles: dict[Relation, tuple[str, ...]] = {}  # What each slot is called, where known.
        self.aliases: dict[str, str] = {}  # From another way to write a name, to that name.
        self.revision = 0  # Grows with every update, so that a cache can tell that it is stale.
        self.watchers: list[Watcher] = []
        self._stored = 0
        self._rows: dict[bytes, int] = {}  # Keyed by a row's relation and members, as int32.
        self._relations: Ints = np.zeros(0, np.int32)
        self._starts: Ints = np.zeros(1, np.int64)
        self._members: Ints = np.zeros(0, np.int32)
        self._counts: Ints = np.zeros(0, np.int64)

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
        facts = FactTable.of(counts, self.entities, self.relations)
        self.entities.add_all(names)
        rows = self._rows_for(facts)
        self._grow(rows, facts.counts - self._counts[rows])

    def add_table(
        self, facts: FactTable, names: Iterable[str], relations: Iterable[Relation]
    ) -> None:
        """Add to the counts of distinct facts, whose numbers index `names` and `relations`."""
        renumbered = facts._replace(
            relations=self.relations.add_all(relations)[facts.relations],
            members=self.entities.add_all(names)[facts.members],
        )
        self._grow(self._rows_for(renumbered), facts.counts)

    def count(self, fact: Fact) -> int:
        """How often the fact was seen: 0 if it is not stored."""
        members = [self.entities.find(name or "") for name in fact.entities]
        key = np.array([self.relations.find(fact.signature), *members], np.int32).tobytes()
        row = self._rows.get(key)
        return 0 if row is None else int(self._counts[row])

    def fact(self, row: int) -> Fact:
        members = self._members[self._starts[row] : self._starts[row + 1]].tolist()
        relation = self.relations[self._relations[row]]
        return Fact(relation.name, tuple(self.entities[member] for member in members))

    def __iter__(self) -> Iterator[Fact]:
        return map(self.fact, np.flatnonzero(self.table.counts).tolist())

    def __len__(self) -> int:
        return self._stored

    def _rows_for(self, facts: FactTable) -> Ints:
        """Return the row of each fact, appending one with a count of 0 for a new fact."""
        known, old = self._rows, len(self._rows)
        keys = np.insert(facts.members, facts.starts[:-1], facts.relations).tobytes()
        offsets = 4 * (facts.starts + np.arange(len(facts.starts)))
        spans = pairwise(offsets.tolist())
        rows = np.fromiter((known.setdefault(keys[a:b], len(known)) for a, b in spans), np.int64)

        new, end = facts.select(np.flatnonzero(rows >= old)), self._starts[old]
        self._relations = _written(self._relations, old, new.relations)
        self._starts = _written(self._starts, old, end + new.starts)
        self._members = _written(self._members, end, new.members)
        self._counts = with_room(self._counts, len(known))
        return rows

    def _grow(self, rows: Ints, growth: Ints) -> None:
        before = self._counts[rows]
        self._counts[rows] = after = before + growth
        self._stored += int(np.count_nonzero(after) - np.count_nonzero(before))
        self.revision += 1
        for watcher in self.watchers:
            watcher(rows, growth)


def _starts_of(arities: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(arities)])


def _written(array: Ints, start: int, values: Ints) -> Ints:
    array = with_room(array, start + len(values))
    array[start : start + len(values)] = values
    return array
