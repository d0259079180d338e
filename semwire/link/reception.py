"""A message as the receiver understood it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from semwire.facts import Fact
from semwire.link.words import Mark, Phrase

if TYPE_CHECKING:
    from semwire.inference.completion import Completer


@dataclass(frozen=True)
class ReceivedFact:
    """What arrived, with whatever did not arrive marked as such."""

    fact: Fact  # A relation that arrived only as an escape has the name "".
    confidence: float  # That the fact was decoded as sent, gaps included.
    lost: bool = False  # No symbol of it arrived: it is the prior's guess.
    unknown: tuple[int, ...] = ()  # Positions of new names that were not spelled. They hold None.
    inferred: tuple[int, ...] = ()  # Positions of gaps that the receiver filled.
    probability: float | None = None  # That what fills them is right.

    @classmethod
    def of(cls, phrase: Phrase, confidence: float, lost: bool, spelled: Iterator[str]) -> Self:
        """Read a phrase, taking the name behind each escape from `spelled` while it has any."""
        relation, words = phrase
        relation_name = relation.name or next(spelled, "")
        names = [next(spelled, word) if word is Mark.ESCAPE else word for word in words]
        unknown = tuple(at for at, name in enumerate(names) if name is Mark.ESCAPE)
        entities = tuple(name if isinstance(name, str) else None for name in names)
        return cls(Fact(relation_name, entities), confidence, lost, unknown)

    @property
    def gaps(self) -> tuple[int, ...]:
        """The positions that the sender left out and that are still empty."""
        return tuple(at for at in self.fact.gaps if at not in self.unknown)


@dataclass(frozen=True)
class Reception:
    verified: bool
    facts: list[ReceivedFact]

    def filled(self, completer: "Completer") -> Self:
        """Fill each gap with its likeliest entity, where the knowledge base has the relation."""
        facts = list(self.facts)
        gapped = [
            at for at, received in enumerate(facts) if received.gaps and received.fact.relation
        ]
        for at, best in zip(gapped, completer.fill([facts[at].fact for at in gapped]), strict=True):
            if best is not None:
                unknown = facts[at].unknown
                names = tuple(None if p in unknown else n for p, n in enumerate(best.fact.entities))
                fact = best.fact._replace(entities=names)
                facts[at] = replace(
                    facts[at], fact=fact, inferred=facts[at].gaps, probability=best.probability
                )
        return replace(self, facts=facts)
