"""Codebooks: the row c(w) that stands for each word in an embedding."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from semwire.arrays import Floats
from semwire.errors import InvalidInputError
from semwire.facts import Relation
from semwire.link.profile import LEARNED_COLUMNS, LearnedRows, Profile
from semwire.link.words import Word, digest

PERIOD = 128
ROW_SCALE = 1 / np.sqrt((4 * PERIOD**2 - 4) / 12)
"""What gives power 1 to a row that holds each odd number from -127 to 127 once."""


class Codebook(Protocol):
    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        """(words, PERIOD) rows of power 1 once scaled by ROW_SCALE, then any learned columns."""
        ...

    def learned_roles(self, relation: Relation) -> Floats:
        """(arity, d_r) fixed weights of the learned columns, for a fact's first d_r symbols."""
        ...


class IdentityCodebook:
    """Each word's row is a shuffle of the same evenly spaced levels, seeded by the word itself.

    It needs no training. A row repeats every PERIOD symbols, under signs that never do, so more
    symbols can always be sent while a row stays small enough to cache.
    """

    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        noise = b"".join(digest(word, 8 + 2 * PERIOD)[8:] for word in words)
        order = np.frombuffer(noise, "<u2").reshape(-1, PERIOD).argsort(kind="stable")
        return (2 * order - (PERIOD - 1)).astype(np.int8)

    def learned_roles(self, relation: Relation) -> Floats:
        return np.zeros((relation.arity, 0))


class SubspaceCodebook(IdentityCodebook):
    """HISR's codebook: learned symbols first, so that errors land on similar entities.

    A word that was not trained is silent in the learned columns.
    """

    def __init__(self, learned: LearnedRows) -> None:
        self._step = float(np.abs(learned.rows).max(initial=1e-9)) / 127
        self._numbers: dict[Word, int] = {name: at for at, name in enumerate(learned.names)}
        silent = np.zeros((1, LEARNED_COLUMNS))
        self._rows = np.rint(np.vstack([learned.rows / self._step, silent])).astype(np.int8)
        self._roles = learned.roles

    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        learned = self._rows[[self._numbers.get(word, -1) for word in words]]
        return np.hstack([super().rows(words), learned])

    def learned_roles(self, relation: Relation) -> Floats:
        roles = self._roles.get(relation, super().learned_roles(relation))
        return roles[:, : np.count_nonzero(roles.any(axis=0))] * self._step / ROW_SCALE


def codebook_named(name: str, profile: Profile) -> Codebook:
    if name == "identity":
        return IdentityCodebook()
    if name != "subspace":
        raise InvalidInputError(f"there is no codebook {name!r}: use 'identity' or 'subspace'")
    if profile.learned is None:
        raise InvalidInputError("the subspace codebook has not been trained: run `semwire fit`")
    return SubspaceCodebook(profile.learned)
