"""What the readers return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.files.columns import folded
from semwire.wording import counted

Roles = Mapping[Relation, tuple[str, ...]]
"""For each relation that has them, the names of its positions."""


@dataclass(frozen=True)
class FactFile:
    """A file's facts in its order, repeats included. An empty cell is a gap."""

    facts: list[Fact]
    roles: dict[Relation, tuple[str, ...]] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)  # Declared, but in none of the facts.
    notes: list[str] = field(default_factory=list)

    def gapless(self) -> Self:
        """Keep the facts that a knowledge base can store, and only the names of the others."""
        partial = [fact for fact in self.facts if None in fact.entities]
        if not partial:
            return self
        names = [name for fact in partial for name in fact.entities if name]
        return replace(
            self,
            facts=[fact for fact in self.facts if None not in fact.entities],
            names=list(dict.fromkeys([*self.names, *names])),
            notes=[
                *self.notes,
                f"Kept only the names from {counted(len(partial), 'row')} with an empty cell, "
                f"such as {partial[0]}.",
            ],
        )

    def aligned(self, known: Roles) -> Self:
        """Put columns in the order of a known relation that has the same ones in another order."""
        orders = {
            relation: order
            for relation, roles in self.roles.items()
            if relation in known and (order := _reordering(relation, roles, known[relation]))
        }
        if not orders:
            return self

        def reordered(fact: Fact) -> Fact:
            order = orders.get(fact.signature, range(len(fact.entities)))
            return Fact(fact.relation, tuple(fact.entities[at] for at in order))

        said = [f"{relation.name}({', '.join(known[relation])})" for relation in orders]
        return replace(
            self,
            facts=[*map(reordered, self.facts)],
            roles=self.roles | {relation: known[relation] for relation in orders},
            notes=[*self.notes, f"Put the columns in their known order: {', '.join(said)}."],
        )


def _reordering(relation: Relation, roles: Sequence[str], known: Sequence[str]) -> list[int] | None:
    """Where each known column is among `roles`, if any of them has moved."""
    ours, theirs = [*map(folded, roles)], [*map(folded, known)]
    if all(our == their or our not in theirs for our, their in zip(ours, theirs, strict=True)):
        return None
    if sorted(ours) != sorted(set(theirs)):
        raise InvalidInputError(
            f"{relation.name} has the columns {', '.join(known)}, and this table has "
            f"{', '.join(roles)}. Some have moved and some differ, so they cannot be matched. "
            "Give --columns in the known order, or another --relation."
        )
    return [ours.index(role) for role in theirs]


@dataclass(frozen=True)
class GroupFile:
    """A file's groups in its order, each with distinct members."""

    groups: list[tuple[str, ...]]
    notes: list[str] = field(default_factory=list)


class Pair(NamedTuple):
    """Two entities that were seen together: how many times, and how surely."""

    first: str
    second: str
    times: int = 1
    confidence: float = 1.0


@dataclass(frozen=True)
class PairFile:
    """A file's pairs in its order."""

    pairs: list[Pair]
    notes: list[str] = field(default_factory=list)
