"""A delta in columns: the form in which it is stored, sent, and applied in bulk."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from semwire.facts import Fact, Relation
from semwire.knowledge import model_file
from semwire.knowledge.base import FactTable, KnowledgeBase
from semwire.knowledge.delta import Delta
from semwire.knowledge.vocabulary import Vocabulary


@dataclass(frozen=True)
class PackedDelta:
    """The numbers in `add` index `names` and `relations`. A snapshot is one of these, too."""

    names: list[str]
    relations: list[Relation]
    add: FactTable
    remove: list[Fact]
    roles: dict[Relation, tuple[str, ...]]
    aliases: dict[str, str]

    @classmethod
    def of(cls, delta: Delta) -> Self:
        names: Vocabulary[str] = Vocabulary()
        relations: Vocabulary[Relation] = Vocabulary()
        add = FactTable.of(delta.add, names, relations)
        names.add_all(sorted({*delta.names, *delta.aliases.values()}))
        relations.add_all(sorted(delta.relations))
        remove, roles, aliases = sorted(delta.remove), dict(delta.roles), dict(delta.aliases)
        return cls(names.names, relations.names, add, remove, roles, aliases)

    @classmethod
    def snapshot(cls, knowledge: KnowledgeBase) -> Self:
        """The delta that turns an empty knowledge base into this one."""
        stored = knowledge.table.select(np.flatnonzero(knowledge.table.counts))
        names, relations = knowledge.entities.names, knowledge.relations.names
        return cls(names, relations, stored, [], knowledge.roles, knowledge.aliases)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        arrays, text = model_file.unpack("delta", blob)
        return cls(
            text["names"],
            [Relation(*relation) for relation in text["relations"]],
            FactTable(**arrays),
            [Fact(relation, tuple(entities)) for relation, entities in text["remove"]],
            {Relation(name, len(roles)): tuple(roles) for name, roles in text["roles"]},
            text["aliases"],
        )

    def to_bytes(self) -> bytes:
        text = {
            "names": self.names,
            "relations": self.relations,
            "remove": self.remove,
            "roles": [(relation.name, roles) for relation, roles in self.roles.items()],
            "aliases": self.aliases,
        }
        return model_file.pack("delta", self.add._asdict(), text)

    def unpacked(self) -> Delta:
        members = [self.names[member] for member in self.add.members.tolist()]
        spans = pairwise(self.add.starts.tolist())
        facts = [
            Fact(self.relations[relation].name, tuple(members[start:end]))
            for relation, (start, end) in zip(self.add.relations.tolist(), spans, strict=True)
        ]
        return Delta(
            dict(zip(facts, self.add.counts.tolist(), strict=True)),
            set(self.remove),
            set(self.names).difference(members),
            set(self.relations).difference(fact.signature for fact in facts),
            self.roles,
            self.aliases,
        )

    def without_facts(self) -> Self:
        """Just the names and relations, which are all that a transmitter needs."""
        return replace(self, add=self.add.select(np.arange(0)), remove=[])

    def apply_to(self, knowledge: KnowledgeBase) -> None:
        knowledge.roles.update(self.roles)
        knowledge.aliases.update(self.aliases)
        if stored := [fact for fact in self.remove if knowledge.count(fact)]:
            knowledge.update(dict.fromkeys(stored, 0))
        knowledge.add_table(self.add, self.names, self.relations)
