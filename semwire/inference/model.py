"""Everything that training learns for the prior, with the names that it was learned under."""

from dataclasses import dataclass, field
from typing import Self

from semwire.arrays import Floats
from semwire.facts import Relation
from semwire.inference.patterns import Patterns
from semwire.knowledge.model_file import pack, unpack


@dataclass(frozen=True)
class Model:
    """Any part may be missing: `Model()` leaves the prior to its first guesses."""

    relations: list[Relation] = field(default_factory=list)
    entities: list[str] = field(default_factory=list)  # Those that the scorer embeds.
    patterns: Patterns = field(default_factory=Patterns.untried)
    scorer: dict[str, Floats] = field(default_factory=dict)
    combiner: dict[str, Floats] = field(default_factory=dict)
    surprisal: dict[Relation, tuple[float, ...]] = field(default_factory=dict)
    """The mean bits of each slot of a held-out fact, given the slots before it."""

    def to_bytes(self) -> bytes:
        arrays = {"patterns.keys": self.patterns.keys, "patterns.records": self.patterns.records}
        arrays |= {f"scorer.{name}": array for name, array in self.scorer.items()}
        arrays |= {f"combiner.{name}": array for name, array in self.combiner.items()}
        metadata = {
            "relations": self.relations,
            "entities": self.entities,
            "reach": self.patterns.reach,
            "surprisal": [(relation.name, bits) for relation, bits in self.surprisal.items()],
        }
        return pack("prior", arrays, metadata)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        arrays, metadata = unpack("prior", blob)

        def part(prefix: str) -> dict[str, Floats]:
            return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

        return cls(
            [Relation(*relation) for relation in metadata["relations"]],
            metadata["entities"],
            Patterns(arrays["patterns.keys"], arrays["patterns.records"], metadata["reach"]),
            part("scorer."),
            part("combiner."),
            {Relation(name, len(bits)): tuple(bits) for name, bits in metadata["surprisal"]},
        )
