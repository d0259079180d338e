"""The profile: all that the two ends must share, beyond the names."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.facts import Relation
from semwire.knowledge.model_file import pack, unpack

LEARNED_COLUMNS = 32
CYCLE = 61  # Of turns. It is prime, so a term's turns go through all of a row's columns.

_UNMEASURED_BITS = 8.0  # What a role is taken to need, where the profile does not say.
_SPARE_BITS = 0.5  # Added to each role's surprisal, so that a surprise there still gets through.
_TILT = 0.5  # The last role's weight against the first's: a search hears later slots as noise.
_TURN_TILT = 3.0  # The same for turns: no later term tests the last slot.
_LEAST_WEIGHT = 0.3  # Of the mean role's.
_STRIDE = 38  # The cycle over the golden ratio, so that any short run of turns is shared fairly.


class LearnedRows(NamedTuple):
    """The subspace codebook: a fact's first symbols are `Σ_p roles[r][p] ∘ rows[entity_p]`."""

    names: list[str]
    rows: Floats  # (names, LEARNED_COLUMNS), centred
    roles: dict[Relation, Floats]  # (arity, LEARNED_COLUMNS) each; zero from column d_r on


@dataclass(frozen=True, eq=False)
class Profile:
    """How each relation's power is shared among its roles, and any learned codebook rows.

    `surprisal[r][p]` is the mean number of bits that role p of relation r costs under the prior,
    given the roles before it.
    """

    surprisal: Mapping[Relation, Sequence[float]] = field(default_factory=dict)
    learned: LearnedRows | None = None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:16]

    @cached_property
    def relation_share(self) -> float:
        """The power of the relation's own term. It is the same for every relation."""
        return min(0.01 + 0.0055 * math.log2(len(self.surprisal) or 16) ** 2, 0.4)

    def shares(self, relation: Relation) -> Floats:
        """The powers a_p² of the relation's term and then of each role's. They sum to 1."""
        bits = np.asarray(self.surprisal.get(relation, [_UNMEASURED_BITS] * relation.arity))
        weights = (bits + _SPARE_BITS) * _TILT ** np.linspace(0, 1, relation.arity)
        return self._with_relation(np.maximum(weights, _LEAST_WEIGHT * weights.mean()))

    def turns(self, arity: int) -> Ints:
        """(CYCLE,): the term that has each symbol of a cycle to itself. 0 is the relation's."""
        shares = self._with_relation(_TURN_TILT ** np.linspace(0, 1, arity))
        return np.searchsorted(shares.cumsum(), (np.arange(CYCLE) * _STRIDE % CYCLE + 0.5) / CYCLE)

    def _with_relation(self, weights: Floats) -> Floats:
        return np.append(self.relation_share, (1 - self.relation_share) * weights / weights.sum())

    def to_bytes(self) -> bytes:
        arrays: dict[str, Floats] = {}
        metadata: dict[str, object] = {
            "surprisal": [
                [relation.name, [float(role) for role in bits]]
                for relation, bits in sorted(self.surprisal.items())
            ]
        }
        if self.learned:
            names, rows, roles = self.learned
            metadata |= {"names": names, "relations": list(roles)}
            arrays = {"rows": rows} | {f"roles.{at}": v for at, v in enumerate(roles.values())}
        return pack("profile", arrays, metadata)

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        arrays, metadata = unpack("profile", blob)
        surprisal = {Relation(name, len(bits)): bits for name, bits in metadata["surprisal"]}
        if not arrays:
            return cls(surprisal)
        roles = {Relation(*r): arrays[f"roles.{at}"] for at, r in enumerate(metadata["relations"])}
        return cls(surprisal, LearnedRows(metadata["names"], arrays["rows"], roles))
