"""How names that the receiver lacks cross the channel.

A new name is sent as an escape. Once the facts are verified, the receiver asks for one more item,
which says how many pieces the spelling has, and then for those pieces. The spelling lists the new
names in the order of their escapes, as UTF-8 ended by 0xFF. A name that was spelled before is 0xFE
and its number in decimal instead. UTF-8 uses neither byte.
"""

from collections.abc import Container, Iterable, Sequence
from typing import cast

from semwire.errors import TooLargeError
from semwire.facts import PAIR, Fact, Relation
from semwire.link.words import Mark, Phrase, Word, escaped_relation

LENGTH = Relation("semwire:length", 3)
PIECE = Relation("semwire:piece", 4)
MAX_PIECES = 2**16
END, AGAIN = b"\xff", b"\xfe"


def escape(
    facts: Iterable[Fact], entities: Container[str], relations: Container[Relation]
) -> tuple[list[Phrase], list[str]]:
    """Return the facts in words that the receiver knows, and the name behind each escape."""
    phrases, new_names = [], []
    for fact in facts:
        relation = fact.signature
        if relation not in relations and relation != (PAIR, 2):
            new_names.append(relation.name)
            relation = escaped_relation(relation.arity)
        words: list[Word] = []
        for name in fact.entities:
            if name is None or name in entities:
                words.append(name or Mark.GAP)
            else:
                words.append(Mark.ESCAPE)
                new_names.append(name)
        phrases.append((relation, tuple(words)))
    return phrases, new_names


def has_escape(phrase: Phrase) -> bool:
    return not phrase[0].name or Mark.ESCAPE in phrase[1]


def spell(names: Iterable[str]) -> tuple[Phrase, list[Phrase]]:
    """Return the item that counts the pieces, and the pieces.

    >>> length, pieces = spell(["Zoë", "Al", "Zoë"])
    >>> piece_count(length), read_spelling(pieces)
    (3, ['Zoë', 'Al', 'Zoë'])
    """
    numbers: dict[str, int] = {}
    text = bytearray()
    for name in names:
        text += (AGAIN + b"%d" % numbers[name] if name in numbers else name.encode()) + END
        numbers.setdefault(name, len(numbers))
    text += END * (-len(text) % PIECE.arity)
    if len(text) > MAX_PIECES * PIECE.arity:
        raise TooLargeError(
            f"the new names of one message may take {MAX_PIECES * PIECE.arity} bytes, not "
            f"{len(text)}: send fewer facts at a time, or declare the names first"
        )
    starts = range(0, len(text), PIECE.arity)
    pieces: list[Phrase] = [(PIECE, tuple(text[at : at + PIECE.arity])) for at in starts]
    return (LENGTH, tuple(len(pieces).to_bytes(LENGTH.arity))), pieces


def piece_count(length: Phrase) -> int:
    return int.from_bytes(_bytes_of([length]))


def read_spelling(pieces: Sequence[Phrase]) -> list[str]:
    """The inverse of `spell`. Raises ValueError or IndexError on bytes that it cannot have made."""
    distinct: list[str] = []
    names = []
    for entry in _bytes_of(pieces).rstrip(END).split(END):
        if not entry.startswith(AGAIN):
            distinct.append(entry.decode())
        names.append(distinct[int(entry[1:]) if entry.startswith(AGAIN) else -1])
    return names


def _bytes_of(phrases: Sequence[Phrase]) -> bytes:
    return bytes(cast(int, byte) for _, words in phrases for byte in words)
