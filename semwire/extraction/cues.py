"""What a sentence's other words say about its relation and roles. They only tip close calls."""

from collections.abc import Sequence
from functools import lru_cache

from semwire.extraction.mentions import key_of

CUE = 4.0  # The worth of a fitting word, in nats.
STEM_LENGTH = 4
DIRECTIONS = {
    "from": ("origin", "source", "sender", "start", "departure"),
    "to": ("destination", "target", "recipient", "end", "arrival"),
}


def relation_cue(relation: str, words: Sequence[str]) -> float:
    """Favour a relation by the share of its name that a sentence's words say.

    >>> relation_cue("film_director", ["was", "directed", "by"])
    2.0
    """
    stems = _stems(relation)
    return CUE * len(stems & _stems(" ".join(words))) / max(len(stems), 1)


def role_cue(role: str, before: Sequence[str]) -> float:
    """Favour the role that the words before a name announce.

    >>> role_cue("origin", ["flew", "from"]), role_cue("dest", ["flew", "from"])
    (4.0, 0.0)
    """
    implied = DIRECTIONS.get(before[-1], ()) if before else ()
    return CUE * bool(_stems(role) & _stems(" ".join([*before, *implied])))


@lru_cache(maxsize=1024)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:STEM_LENGTH] for word in key_of(text))
