"""Codebooks: the row c(w) that stands for each word in an embedding."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from semwire.arrays import Floats
from semwire.errors import InvalidInputError
from semwire.facts import Relation
from semwire.link.profile import LEARNED_COLUMNS, LearnedRows, Profile
from semwire.link.transceiver import Transceiver
from semwire.link.words import Word, digest

PERIOD = 128
_LEVELS = np.array([round(47 * NormalDist().inv_cdf((at + 0.5) / PERIOD)) for at in range(PERIOD)])
ROW_SCALE = float(np.mean(_LEVELS**2) ** -0.5)
"""Rows are stored as 8-bit integers. This scales them to power 1."""


@runtime_checkable
class Codebook(Protocol):
    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        """(words, PERIOD) rows of power 1 once scaled by ROW_SCALE, then any learned columns."""
        ...

    def learned_roles(self, relation: Relation) -> Floats:
        """(arity, d_r) fixed weights of the learned columns, for a fact's first d_r symbols."""
        ...


class IdentityCodebook:
    """Each word's row is a shuffle of the same Gaussian quantiles, seeded by the word itself.

    It needs no training. A row repeats every PERIOD symbols, under signs that never do, so more
    symbols can always be sent while a row stays small enough to cache.
    """

    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        noise = b"".join(digest(word, 8 + 2 * PERIOD)[8:] for word in words)
        order = np.frombuffer(noise, "<u2").reshape(-1, PERIOD).argsort(kind="stable")
        return _LEVELS.astype(np.int8)[order]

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


CustomCode = Codebook | Transceiver


def code_named(name: str, profile: Profile, custom: CustomCode | None) -> CustomCode:
    """The code that a header names. A header can choose the custom one, but never load one."""
    match name:
        case "identity":
            return IdentityCodebook()
        case "subspace" if profile.learned is not None:
            return SubspaceCodebook(profile.learned)
        case "subspace":
            raise InvalidInputError("the subspace codebook has not been trained: run `semwire fit`")
        case "custom" if custom is not None:
            return custom
        case "custom":
            raise InvalidInputError(
                "there is no custom codebook: set SEMWIRE_CODEBOOK at both ends"
            )
    raise InvalidInputError(f"there is no codebook {name!r}: use identity, subspace or custom")
