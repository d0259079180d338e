"""The live knowledge base, turned inside out: the facts of an entity, the entities of a role."""

import hashlib
import weakref
from collections import OrderedDict
from typing import NamedTuple, Protocol

import numpy as np

from semwire.arrays import Floats, Ints, kernel, with_room
from semwire.facts import Relation
from semwire.inference.analogy import Lines
from semwire.knowledge.base import FactTable, Watcher
from semwire.knowledge.vocabulary import Vocabulary

ROLE_CACHE_BYTES = 256 << 20


class Source(Protocol):
    """What an index reads: a knowledge base, or the part of one that training may see."""

    entities: Vocabulary[str]
    relations: Vocabulary[Relation]
    watchers: list[Watcher]

    @property
    def table(self) -> FactTable: ...


class Postings(NamedTuple):
    """Entity e stands in `rows[starts[e]:starts[e] + lengths[e]]`, oldest first."""

    starts: Ints  # (entities,) int64
    lengths: Ints  # (entities,) int64
    rows: Ints  # int32, with spare room after each entity's list


class Index:
    """Follows a knowledge base. An update costs amortized time by its own size."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.revision = 0
        self.postings = Postings(
            np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int32)
        )
        self.lines = Lines.empty()
        self.relation_keys = np.zeros(0, np.int64)
        self._room = np.zeros(0, np.int64)
        self._used = 0
        self._rows_posted = 0
        self._degrees = np.zeros(0, np.float32)
        self._relation_counts = np.zeros(0)
        self._roles: OrderedDict[tuple[int, int], Floats] = OrderedDict()
        counts = source.table.counts
        self._absorb(np.arange(len(counts)), counts)
        source.watchers.append(_while_alive(self._absorb))

    @property
    def degrees(self) -> Floats:
        """How often each entity was seen in any fact. Shape: (entities,)."""
        return self._degrees[: len(self.source.entities)]

    @property
    def relation_counts(self) -> Floats:
        """How often a fact of each relation was seen. Shape: (relations,)."""
        return self._relation_counts[: len(self.source.relations)]

    def rows_holding(self, entity: int) -> Ints:
        """The rows in which an entity stands, removed facts included."""
        start = self.postings.starts[entity]
        return self.postings.rows[start : start + self.postings.lengths[entity]]

    def role_counts(self, relation: int, position: int) -> Floats:
        """How often each entity was seen at one position of a relation. Shape: (entities,)."""
        names = len(self.source.entities)
        counts = self._roles.pop((relation, position), None)
        if counts is None:
            table = self.source.table
            rows = np.flatnonzero(table.relations == relation)
            members = table.members[table.starts[rows] + position]
            counts = np.bincount(members, table.counts[rows], names).astype(np.float32)
            while self._roles and len(self._roles) * counts.nbytes > ROLE_CACHE_BYTES:
                self._roles.popitem(last=False)
        counts = self._roles[relation, position] = with_room(counts, names)
        return counts[:names]

    def _absorb(self, rows: Ints, growth: Ints) -> None:
        table, names = self.source.table, len(self.source.entities)
        relations = table.relations[rows]
        if fresh := self.source.relations.names[len(self.relation_keys) :]:
            self.relation_keys = np.append(self.relation_keys, list(map(_relation_key, fresh)))
        self._relation_counts = with_room(self._relation_counts, len(self.relation_keys))
        np.add.at(self._relation_counts, relations, growth.astype(np.float64))

        owners, _, members = incidences(table, rows)
        amounts = growth.astype(np.float32)
        self._degrees = with_room(self._degrees, names)
        np.add.at(self._degrees, members, amounts[owners])
        for relation in np.unique(relations).tolist() if self._roles else ():
            touched = relations == relation
            for position in range(self.source.relations[relation].arity):
                if (role := (relation, position)) in self._roles:
                    self._roles[role] = with_room(self._roles[role], names)
                    members = table.members[table.starts[rows[touched]] + position]
                    np.add.at(self._roles[role], members, amounts[touched])
        self._post_new_rows(table, names)
        self.revision += 1

    def _post_new_rows(self, table: FactTable, names: int) -> None:
        """Append to each entity's list. A full list moves to the end, with room to grow."""
        first, self._rows_posted = self._rows_posted, len(table.counts)
        starts, lengths = (with_room(column, names) for column in self.postings[:2])
        self._room = with_room(self._room, names)
        entities, extra = np.unique(table.members[table.starts[first] :], return_counts=True)
        needed = lengths[entities] + extra
        full = needed > self._room[entities]
        moving, room = entities[full], needed[full] + lengths[entities[full]]
        targets = self._used + np.cumsum(room) - room
        self._room[moving] = room
        self._used += int(room.sum())
        self.postings = Postings(starts, lengths, with_room(self.postings.rows, self._used))
        _post(self.postings, moving, targets, table, first)
        self.lines = self.lines.grown(table, first)


def incidences(table: FactTable, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """List the members of some rows, flat: each one's place in `rows`, position and entity."""
    owners, positions = runs(table.starts[rows + 1] - table.starts[rows])
    return owners, positions, table.members[table.starts[rows][owners] + positions]


def runs(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs laid end to end, say which run each item is in, and its place there.

    >>> runs(np.array([2, 3]))
    (array([0, 0, 1, 1, 1]), array([0, 1, 0, 1, 2]))
    """
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]


def _while_alive(method: Watcher) -> Watcher:
    """Wrap a method, so that the knowledge base does not keep its object alive."""
    reference = weakref.WeakMethod(method)

    def watcher(rows: Ints, growth: Ints) -> None:
        if alive := reference():
            alive(rows, growth)

    return watcher


def _relation_key(relation: Relation) -> int:
    """A number for a relation that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(str(relation).encode(), digest_size=7).digest())


@kernel
def _post(postings: Postings, moving: Ints, targets: Ints, table: FactTable, first: int) -> None:
    starts, lengths, rows = postings
    for at in range(len(moving)):
        entity = moving[at]
        for item in range(lengths[entity]):
            rows[targets[at] + item] = rows[starts[entity] + item]
        starts[entity] = targets[at]
    for row in range(first, len(table.counts)):
        for at in range(table.starts[row], table.starts[row + 1]):
            entity = table.members[at]
            end = starts[entity] + lengths[entity]
            if lengths[entity] == 0 or rows[end - 1] != row:
                rows[end] = row
                lengths[entity] += 1
