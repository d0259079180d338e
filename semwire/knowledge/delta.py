"""Deltas (HISR Eqs. 14-15), and the algebra that makes the order of their arrival irrelevant.

The knowledge base is the `fold` of its deltas, taken in the order of their stamps. So a fact's
count is the sum over the deltas since its latest removal. A delta that arrives late, from another
site, belongs in the middle of that order. `correction` turns it into one that can go at the end.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Self

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation


@dataclass(frozen=True)
class Delta:
    """One change to the knowledge base. Its removals happen before its additions.

    Adding a fact declares its names and its relation, and those are never removed.
    """

    add: Mapping[Fact, int] = field(default_factory=dict)  # How often each fact was seen.
    remove: Set[Fact] = frozenset()
    names: Set[str] = frozenset()
    relations: Set[Relation] = frozenset()
    roles: Mapping[Relation, tuple[str, ...]] = field(default_factory=dict)  # One for each slot.
    aliases: Mapping[str, str] = field(default_factory=dict)  # From the alias to the name.

    def __post_init__(self) -> None:
        for fact in chain(self.add, self.remove):
            if None in fact.entities:
                raise InvalidInputError(f"a knowledge base holds no gaps, but {fact} has one")
        if min(self.add.values(), default=1) < 1:
            raise InvalidInputError("a fact is added with a count of at least 1")
        for relation, roles in self.roles.items():
            if len(roles) != relation.arity:
                raise InvalidInputError(f"{relation} cannot have {len(roles)} role names")

    @classmethod
    def of(
        cls,
        facts: Iterable[Fact] = (),
        names: Iterable[str] = (),
        roles: Mapping[Relation, Iterable[str]] | None = None,
        aliases: Mapping[str, str] | None = None,
    ) -> Self:
        """Add facts, which may repeat, and declare names, role names and aliases."""
        return cls(
            add=Counter(facts),
            names=frozenset(names),
            roles={relation: tuple(labels) for relation, labels in (roles or {}).items()},
            aliases=dict(aliases or {}),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of what the delta says, in whatever order it was said."""
        added = (  # Text sorts several times faster than facts, and no name holds a NUL.
            "\0".join([str(count), relation, *filter(None, entities)])
            for (relation, entities), count in self.add.items()
        )
        declared = self.names, self.relations, self.roles.items(), self.aliases.items()
        parts = [sorted(part) for part in (added, self.remove, *declared)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    def __or__(self, other: "Delta") -> "Delta":
        """Unite two copies of one delta, of which compaction may have left different parts."""
        return Delta(
            {**self.add, **other.add},
            {*self.remove, *other.remove},
            {*self.names, *other.names},
            {*self.relations, *other.relations},
            {**self.roles, **other.roles},
            {**self.aliases, **other.aliases},
        )

    def without(self, facts: Set[Fact]) -> "Delta":
        """What is left to say once later deltas have removed `facts`: of those, just the names."""
        gone = [fact for fact in self.add if fact in facts]
        return Delta(
            {fact: count for fact, count in self.add.items() if fact not in facts},
            {fact for fact in self.remove if fact not in facts},
            {*self.names, *(name for fact in gone for name in fact.entities if name)},
            {*self.relations, *(fact.signature for fact in gone)},
            self.roles,
            self.aliases,
        )


def fold(deltas: Iterable[Delta]) -> Delta:
    """Return one delta that does what these do, one after another.

    >>> crew = Fact("crew", ("Apollo 13", "Ken Mattingly"))
    >>> fold([Delta({crew: 5}), Delta(remove={crew}), Delta({crew: 1}), Delta({crew: 1})]).add[crew]
    2
    """
    add: Counter[Fact] = Counter()
    remove: set[Fact] = set()
    names: set[str] = set()
    relations: set[Relation] = set()
    roles: dict[Relation, tuple[str, ...]] = {}
    aliases: dict[str, str] = {}
    for delta in deltas:
        for fact in delta.remove:
            if add.pop(fact, 0):
                names.update(filter(None, fact.entities))
                relations.add(fact.signature)
        add.update(delta.add)
        remove.update(delta.remove)
        names.update(delta.names)
        relations.update(delta.relations)
        roles.update(delta.roles)
        aliases.update(delta.aliases)
    return Delta(add, remove, names, relations, roles, aliases)


def correction(done: Delta, due: Delta) -> Delta:
    """Return the delta that, applied after `done`, has the effect of `due` alone.

    Both are folds of a log's end: `done` without some late deltas, and `due` with them in place.
    """
    recounted = {
        fact
        for fact in due.remove
        if fact not in done.remove or done.add.get(fact) != due.add.get(fact)
    }
    growth = {
        fact: count if fact in recounted else count - done.add.get(fact, 0)
        for fact, count in due.add.items()
    }
    return Delta(
        {fact: count for fact, count in growth.items() if count},
        recounted,
        due.names - done.names,
        due.relations - done.relations,
        dict(due.roles.items() - done.roles.items()),
        dict(due.aliases.items() - done.aliases.items()),
    )
