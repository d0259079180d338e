"""How well a word explains what is left of an embedding, with deeper slots counted as noise.

Every likelihood is divided by that of the same symbols under no hypothesis at all, so prefixes of
any length compare fairly, and a prefix's score is the expected score of its completions.
"""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.embedding import column_of, mode_of, sign_of


class Heard(NamedTuple):
    """The symbols of one embedding, where value = gain·symbol + noise."""

    salt: np.uint64
    positions: Ints
    readings: Floats  # (symbols, 3): value, gain and noise variance


class Slot(NamedTuple):
    """One term of an embedding, before its word is chosen."""

    state: np.uint64  # The hash of the words before it.
    learned_symbols: int
    first_position: int  # Earlier symbols cannot be read yet.
    powers: Floats  # (2, MODES): its amplitude, and the power of all deeper terms


@kernel
def fold(heard: Heard, slot: Slot, residual: Floats, folded: Floats) -> float:
    """Fill `folded` and return k, so that row c has log likelihood k + Σ_j c_j (f_0j - f_1j c_j).

    Symbols that read the same column are summed here, so a row costs the same at any length.
    """
    folded[:] = 0
    constant, determinant = 0.0, 1.0
    for i in range(len(residual)):
        position = heard.positions[i]
        if position < slot.first_position:
            continue
        value, gain, noise = heard.readings[i, 0], heard.readings[i, 1], heard.readings[i, 2]
        mode = mode_of(position, slot.learned_symbols)
        blind, precision = noise + gain * gain, 1 / (noise + gain * gain * slot.powers[1, mode])
        weight = gain * slot.powers[0, mode] * sign_of(position, slot.state, slot.learned_symbols)
        column = column_of(position, heard.salt, slot.learned_symbols)
        folded[0, column] += precision * weight * residual[i]
        folded[1, column] += precision * weight * weight / 2
        constant += (value * value / blind - precision * residual[i] * residual[i]) / 2
        determinant *= blind * precision
        if determinant > 1e200:
            constant, determinant = constant + np.log(determinant) / 2, 1.0
    return float(constant + np.log(determinant) / 2)


@kernel
def correlate(folded: Floats, rows: Ints, tokens: Ints, scores: Floats) -> None:
    """Fill the front of `scores` with Σ_j c_j (f_0j - f_1j c_j), for the row c of each token."""
    for at in range(len(tokens)):
        token, score = np.uint32(tokens[at]), np.float32(0)
        for column in range(rows.shape[1]):
            entry = np.float32(rows[token, column])
            score += entry * (folded[0, column] - folded[1, column] * entry)
        scores[at] = score


@kernel
def subtract(heard: Heard, slot: Slot, row: Ints, residual: Floats, left: Floats) -> None:
    """Fill `left` with the residual less the term that this row makes in this slot."""
    for i in range(len(residual)):
        position = heard.positions[i]
        amplitude = heard.readings[i, 1] * slot.powers[0, mode_of(position, slot.learned_symbols)]
        entry = row[column_of(position, heard.salt, slot.learned_symbols)]
        left[i] = (
            residual[i] - amplitude * sign_of(position, slot.state, slot.learned_symbols) * entry
        )
