"""A digest of a knowledge base that depends on its content alone, and is kept up in passing."""

import hashlib
import json
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from semwire.arrays import Ints, with_room
from semwire.knowledge.base import KnowledgeBase

Hashes = NDArray[np.uint64]  # (n, 2): 128 bits each

_ROWS_AT_ONCE = 1 << 16


class Digest:
    """The sum of `count × hash(fact)` over all facts, plus the hashes of all that is declared.

    A sum ignores order, and an update changes only its own terms. It tells replicas apart that
    differ by accident, and is no signature.
    """

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self._knowledge = knowledge
        self._sum = np.zeros(2, np.uint64)
        self._entities = self._relations = np.zeros((0, 2), np.uint64)
        self._entities_hashed = self._relations_hashed = 0
        counts = knowledge.table.counts
        self._count(np.arange(len(counts)), counts)
        knowledge.watchers.append(self._count)

    def __str__(self) -> str:
        labels = _hash_each([*self._knowledge.roles.items(), *self._knowledge.aliases.items()])
        return "{:016x}{:016x}".format(*(self._sum + labels.sum(0)).tolist())

    def _count(self, rows: Ints, growth: Ints) -> None:
        entities, relations = self._knowledge.entities.names, self._knowledge.relations.names
        self._entities = self._declare(self._entities, self._entities_hashed, entities)
        self._relations = self._declare(self._relations, self._relations_hashed, relations)
        self._entities_hashed, self._relations_hashed = len(entities), len(relations)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            self._sum += (self._hash_facts(rows[part]) * growth[part, None].astype("u8")).sum(0)

    def _declare(self, hashes: Hashes, hashed: int, names: Sequence[object]) -> Hashes:
        hashes = with_room(hashes, len(names))
        hashes[hashed : len(names)] = new = _hash_each(names[hashed:])
        self._sum += new.sum(0)
        return hashes

    def _hash_facts(self, rows: Ints) -> Hashes:
        relations, starts, members, _ = self._knowledge.table.select(rows)
        positions = np.arange(len(members)) - np.repeat(starts[:-1], np.diff(starts))
        slots = _mix(self._entities[members] + positions[:, None].astype("u8"))
        return _mix(self._relations[relations] + np.add.reduceat(slots, starts[:-1]))


def _hash_each(values: Iterable[object]) -> Hashes:
    hashes = (hashlib.sha256(json.dumps(value).encode()).digest()[:16] for value in values)
    return np.frombuffer(b"".join(hashes), "<u8").reshape(-1, 2)


def _mix(bits: Hashes) -> Hashes:
    """The SplitMix64 finalizer: every bit of the input reaches every bit of the output."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
