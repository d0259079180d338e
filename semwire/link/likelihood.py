"""How well a word explains what is left of an embedding, with deeper slots counted as noise.

Every likelihood is divided by that of the same symbols under no hypothesis at all, so prefixes of
any length compare fairly, and a prefix's score is the expected score of its completions.
"""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.codebook import PERIOD
from semwire.link.embedding import column_of, weight_of
from semwire.link.lexicon import HASHED, Tables


class Heard(NamedTuple):
    """The symbols of one embedding: value = gain·symbol + noise."""

    salt: np.uint64
    offsets: Ints
    values: Floats
    gains: Floats
    variances: Floats


@kernel
def fold(
    tables: Tables, heard: Heard, residual: Floats, relation: int, depth: int, state: np.uint64
) -> tuple[float, Floats]:
    """Return (k, f), such that row c in this slot has log likelihood k + Σ_j c_j (f_0j - f_1j c_j).

    Symbols that read the same column are summed here, so a row costs the same at any length.
    """
    folded = np.zeros((2, tables.word_rows.shape[1]), np.float32)
    learned = tables.learned_symbols[relation]
    amplitudes, power_after = (
        tables.amplitudes[relation, depth],
        tables.power_after[relation, depth],
    )
    first = 0 if depth else folded.shape[1] - PERIOD  # Learned symbols need a relation to be read.
    constant, determinant = 0.0, 1.0
    for i, offset in enumerate(heard.offsets):
        if offset < first:
            continue
        gain = heard.gains[i]
        blind = heard.variances[i] + gain * gain
        variance = (
            heard.variances[i] + gain * gain * power_after[offset if offset < learned else HASHED]
        )
        weight = gain * weight_of(offset, state, learned, amplitudes)
        column = column_of(offset, heard.salt, learned)
        folded[0, column] += weight * residual[i] / variance
        folded[1, column] += 0.5 * weight * weight / variance
        constant += 0.5 * (heard.values[i] ** 2 / blind - residual[i] ** 2 / variance)
        determinant *= blind / variance
        if determinant > 1e200:
            constant, determinant = constant + 0.5 * np.log(determinant), 1.0
    return constant + 0.5 * np.log(determinant), folded


@kernel
def correlate(folded: Floats, rows: Ints, tokens: Ints) -> Floats:
    scores = np.empty(len(tokens), np.float32)
    for at in range(len(tokens)):
        token, score = tokens[at], np.float32(0)
        for column in range(rows.shape[1]):
            entry = np.float32(rows[token, column])
            score += entry * (folded[0, column] - folded[1, column] * entry)
        scores[at] = score
    return scores


@kernel
def without_term(
    tables: Tables,
    heard: Heard,
    residual: Floats,
    relation: int,
    depth: int,
    state: np.uint64,
    row: Ints,
) -> Floats:
    """What is left of the residual once this row's term is taken away."""
    learned, amplitudes = tables.learned_symbols[relation], tables.amplitudes[relation, depth]
    left = np.empty(len(residual))
    for i, offset in enumerate(heard.offsets):
        weight = heard.gains[i] * weight_of(offset, state, learned, amplitudes)
        left[i] = residual[i] - weight * row[column_of(offset, heard.salt, learned)]
    return left
