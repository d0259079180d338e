"""What a sentence's other words say about its relation and roles. They only tip close calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from semwire.extraction.mentions import key_of
from semwire.facts import Relation

CUE = 4.0  # The worth of a fitting word, in nats.
STEM_LENGTH = 4
DIRECTIONS = {
    "from": ("origin", "source", "sender", "start", "departure"),
    "to": ("destination", "target", "recipient", "end", "arrival"),
}


@dataclass(frozen=True)
class Wording:
    """A sentence's words, and those that stand just before each name. All are in lower case."""

    words: Sequence[str] = ()
    before: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def for_relation(self, relation: Relation) -> float:
        """Favour a relation by the share of its name that the sentence says.

        >>> Wording(["was", "directed", "by"]).for_relation(Relation("film_director", 2))
        2.0
        """
        stems = _stems(relation.name)
        return CUE * len(stems & _stems(" ".join(self.words))) / max(len(stems), 1)

    def for_role(self, name: str, role: str) -> float:
        """Favour the role that the words before a name announce.

        >>> Wording(before={"EWR": ["flew", "from"]}).for_role("EWR", "origin")
        4.0
        """
        words = list(self.before.get(name, ()))
        implied = DIRECTIONS.get(words[-1], ()) if words else ()
        return CUE * bool(_stems(role) & _stems(" ".join([*words, *implied])))


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:STEM_LENGTH] for word in key_of(text))
