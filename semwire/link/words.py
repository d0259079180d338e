"""What the link can say: a fact as a relation and one word for each slot."""

import hashlib
from enum import Enum

from semwire.facts import MAX_ARITY, Relation

MAX_WORDS = 1 + MAX_ARITY


class Mark(Enum):
    """What stands in a slot that holds no name that both ends know."""

    GAP = b"G"  # The sender left it out.
    ESCAPE = b"X"  # A new name, whose spelling follows.


Word = Relation | str | Mark | int
"""A relation, an entity's name, a mark, or one byte of a spelling."""

Phrase = tuple[Relation, tuple[Word, ...]]


def escaped_relation(arity: int) -> Relation:
    """What stands for a new relation, whose spelling follows. No real relation has this name."""
    return Relation("", arity)


def digest(word: Word, size: int) -> bytes:
    """The first `size` bytes of SHAKE-128 over the word, type-tagged and length-prefixed."""
    match word:
        case str():
            data = b"E" + _counted(word)
        case Relation(name, arity):
            data = b"R" + bytes([arity]) + _counted(name)
        case Mark():
            data = word.value
        case int():
            data = b"B" + bytes([word])
    return hashlib.shake_128(data).digest(size)


def message_salt(message_id: str) -> int:
    return int.from_bytes(hashlib.shake_128(b"M" + _counted(message_id)).digest(8), "little")


def _counted(text: str) -> bytes:
    encoded = text.encode()
    return len(encoded).to_bytes(4, "little") + encoded
