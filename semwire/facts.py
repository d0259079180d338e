"""Facts, relations and names: what everything else sends, stores and infers."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple, Self

from semwire.errors import InvalidInputError

MAX_ARITY = 16
MAX_NAME_LENGTH = 1024
MAX_FACTS_PER_MESSAGE = 10_000

PAIR = "semwire:pair"
"""The built-in symmetric relation that pairs cross the link as."""


class Relation(NamedTuple):
    """A relation name at one arity. The same name at another arity is another relation."""

    name: str
    arity: int

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"


class Fact(NamedTuple):
    """A relation and its entities in order, where `None` is a gap for the receiver to fill.

    The constructor trusts its arguments. Text from outside goes through `Fact.checked`.

    >>> print(Fact.checked("crew", ["Apollo 11", "Neil Armstrong", None]))
    crew(Apollo 11, Neil Armstrong, ?)
    """

    relation: str
    entities: tuple[str | None, ...]

    @classmethod
    def checked(cls, relation: str, entities: Iterable[str | None]) -> Self:
        """Build a fact with normalized names, or raise an error that says what is wrong."""
        relation = checked_name(relation, "relation")
        slots = tuple(None if name is None else checked_name(name) for name in entities)
        if not 1 <= len(slots) <= MAX_ARITY:
            raise InvalidInputError(
                f"a fact has 1 to {MAX_ARITY} entities, but this {relation!r} has {len(slots)}"
            )
        return cls(relation, slots)

    @property
    def signature(self) -> Relation:
        return Relation(self.relation, len(self.entities))

    @property
    def gaps(self) -> tuple[int, ...]:
        """The positions, counted from 0, that hold no entity."""
        return tuple(at for at, name in enumerate(self.entities) if name is None)

    def __str__(self) -> str:
        return f"{self.relation}({', '.join(name or '?' for name in self.entities)})"


def checked_name(name: str, kind: str = "entity") -> str:
    """Return a name in Unicode's composed form (NFC), so that equal text is one name."""
    if not name:
        raise InvalidInputError(f"the {kind} name is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInputError(
            f"the {kind} name {name[:20]!r}… is longer than {MAX_NAME_LENGTH} characters"
        )
    if not name.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in name):
        raise InvalidInputError(f"the {kind} name {name!r} holds a NUL or a lone surrogate")
    return unicodedata.normalize("NFC", name)
