"""Words laid out in arrays, for the kernels of the encoder and the decoder."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from semwire.arrays import Floats, Ints, with_room
from semwire.facts import Relation
from semwire.knowledge.vocabulary import Vocabulary
from semwire.link.codebook import ROW_SCALE, Codebook, IdentityCodebook
from semwire.link.profile import CYCLE, LEARNED_COLUMNS, Profile
from semwire.link.words import MAX_WORDS, Phrase, Word, digest

PROFILED, FIRST_TURN = LEARNED_COLUMNS, LEARNED_COLUMNS + 1
MODES = FIRST_TURN + CYCLE
"""A role has an amplitude for each learned symbol, one by its profile, and one for each turn."""


class Tables(NamedTuple):
    """A phrase is a row of tokens: at depth 0 a relation's, then one word's for each slot."""

    relation_keys: NDArray[np.uint64]  # (relations,)
    relation_rows: NDArray[np.int8]  # (relations, columns)
    word_keys: NDArray[np.uint64]  # (words,)
    word_rows: NDArray[np.int8]  # (words, columns)
    arities: Ints  # (relations,)
    learned_symbols: Ints  # (relations,): d_r
    powers: Floats  # (relations, depths, 2, MODES): a row's amplitude; the power of deeper terms


class Alphabet(Vocabulary[Word]):
    """Words numbered by token, each with its codebook row and its 64-bit key."""

    def __init__(self, codebook: Codebook) -> None:
        super().__init__()
        self._codebook = codebook
        self._keys = np.zeros(0, np.uint64)
        self._rows = codebook.rows([])

    def extend(self, words: Iterable[Word]) -> None:
        start = len(self)
        for word in words:
            self.add(word)
        self._keys = with_room(self._keys, len(self))
        self._rows = with_room(self._rows, len(self))
        for first in range(start, len(self), 2**14):
            batch = self.names[first : first + 2**14]
            keys = b"".join(digest(word, 8) for word in batch)
            self._keys[first : first + len(batch)] = np.frombuffer(keys, "<u8")
            self._rows[first : first + len(batch)] = self._codebook.rows(batch)

    def arrays(self) -> tuple[NDArray[np.uint64], NDArray[np.int8]]:
        return self._keys[: len(self)], self._rows[: len(self)]


class Lexicon:
    """The relations and words that one end can use, under one profile and codebook."""

    def __init__(self, profile: Profile, codebook: Codebook) -> None:
        self.profile, self._codebook = profile, codebook
        self.relations, self.words = Alphabet(codebook), Alphabet(codebook)
        self._arities = self._learned_symbols = np.zeros(0, np.int64)
        self._powers = np.zeros((0, MAX_WORDS, 2, MODES))

    def extend(self, relations: Iterable[Relation], words: Iterable[Word]) -> None:
        known = len(self.relations)
        self.relations.extend(relations)
        self.words.extend(words)
        if fresh := cast(list[Relation], self.relations.names[known:]):
            self._lay_out_roles(fresh)

    @property
    def tables(self) -> Tables:
        return Tables(
            *self.relations.arrays(),
            *self.words.arrays(),
            self._arities,
            self._learned_symbols,
            self._powers,
        )

    def tokens(self, phrases: Sequence[Phrase]) -> Ints:
        """(phrases, MAX_WORDS) tokens, adding to the lexicon whatever it lacks."""
        self.extend((r for r, _ in phrases), (word for _, words in phrases for word in words))
        tokens = np.zeros((len(phrases), MAX_WORDS), np.int32)
        for row, (relation, words) in zip(tokens, phrases, strict=True):
            row[: 1 + len(words)] = [self.relations.find(relation), *map(self.words.find, words)]
        return tokens

    def phrase(self, tokens: Sequence[int]) -> Phrase:
        relation = cast(Relation, self.relations[tokens[0]])
        return relation, tuple(self.words[token] for token in tokens[1 : 1 + relation.arity])

    def _lay_out_roles(self, relations: list[Relation]) -> None:
        amplitudes = np.zeros((len(relations), MAX_WORDS, MODES))
        learned = [self._codebook.learned_roles(relation) for relation in relations]
        for table, relation, roles in zip(amplitudes, relations, learned, strict=True):
            table[: 1 + relation.arity, PROFILED] = np.sqrt(self.profile.shares(relation))
            table[self.profile.turns(relation.arity), np.arange(FIRST_TURN, MODES)] = 1
            table[1 : 1 + relation.arity, : roles.shape[1]] = roles
        powers = amplitudes**2
        powers /= np.maximum(powers.sum(axis=1, keepdims=True), 1e-12)
        power_after = powers[:, ::-1].cumsum(axis=1)[:, ::-1] - powers
        self._arities = np.append(self._arities, [relation.arity for relation in relations])
        self._learned_symbols = np.append(self._learned_symbols, [r.shape[1] for r in learned])
        fresh = np.stack([amplitudes * ROW_SCALE, power_after], axis=2)
        self._powers = np.vstack([self._powers, fresh])


def spelling_lexicon() -> Lexicon:
    """Spellings use one fixed code, whatever the facts use."""
    return Lexicon(Profile(), IdentityCodebook())
