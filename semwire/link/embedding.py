"""The hyperedge embedding (HISR Eqs. 5 and 35): a sum of role-bound rows, with power 1.

    h = a_0 m(salt) ∘ c(r) + Σ_p a_p m(salt, r, v_1 … v_{p-1}) ∘ c(v_p)

c is a codebook row, a_p² a role's share of the power, and m a vector of signs hashed from all that
comes before the slot, so that a wrong word spoils every term after it. The salt hashes the message
id and the item's number. It also picks the column at which the rows start.

The profile's shares suit a typical fact, but would take very long to get a surprise through a role
that seldom holds one, or through an early slot, to which all later terms are noise. So the same
terms are also on offer in turns, where each symbol is one term alone, at full power.
"""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.codebook import PERIOD
from semwire.link.events import MAX_STREAM_SYMBOLS
from semwire.link.lexicon import FIRST_TURN, PROFILED, Tables
from semwire.link.profile import CYCLE
from semwire.link.splitmix import absorb, draw
from semwire.link.streams import KINDS, Kind


def positions_of(streams: Ints, offsets: Ints) -> Ints:
    """Where symbols lie in the one sequence whose two ends are an item's two embedding streams."""
    return np.where(streams % KINDS == Kind.TURNS, 2 * MAX_STREAM_SYMBOLS - 1 - offsets, offsets)


@kernel
def mode_of(position: int, learned_symbols: int) -> int:
    """Which of a role's amplitudes a symbol has."""
    if position < learned_symbols:
        return position
    return PROFILED if position < MAX_STREAM_SYMBOLS else FIRST_TURN + position % CYCLE


@kernel
def column_of(position: int, salt: np.uint64, learned_symbols: int) -> int:
    """The codebook column that a symbol reads."""
    if position < learned_symbols:
        return PERIOD + position
    return (position + int(salt % np.uint64(PERIOD))) % PERIOD


@kernel
def sign_of(position: int, state: np.uint64, learned_symbols: int) -> float:
    """One entry of the role vector m that follows words which hash to `state`."""
    if position < learned_symbols:
        return 1.0
    bit = (draw(state, 1 + position // 64) >> np.uint64(position % 64)) & np.uint64(1)
    return 1.0 - 2.0 * float(bit)


@kernel
def prefix_hashes(tables: Tables, tokens: Ints, salts: Ints) -> Ints:
    """(items, MAX_WORDS + 1): the hash of what precedes each depth. The last hashes it all."""
    states = np.empty((len(tokens), tokens.shape[1] + 1), np.uint64)
    for item in range(len(tokens)):
        states[item, 0] = salts[item]
        state = absorb(salts[item], tables.relation_keys[tokens[item, 0]])
        for depth in range(1, states.shape[1]):
            states[item, depth] = state
            if depth <= tables.arities[tokens[item, 0]]:
                state = absorb(state, tables.word_keys[tokens[item, depth]])
    return states


@kernel
def embed(tables: Tables, tokens: Ints, states: Ints, items: Ints, positions: Ints) -> Floats:
    """The symbol at `positions[i]` of the embedding of `items[i]`, for each i."""
    symbols = np.zeros(len(items))
    for i in range(len(items)):
        item, position = items[i], positions[i]
        relation = tokens[item, 0]
        learned = tables.learned_symbols[relation]
        column, mode = column_of(position, states[item, 0], learned), mode_of(position, learned)
        for depth in range(1 + tables.arities[relation]):
            rows = tables.word_rows if depth else tables.relation_rows
            sign = sign_of(position, states[item, depth], learned)
            amplitude = tables.powers[relation, depth, 0, mode]
            symbols[i] += amplitude * sign * rows[tokens[item, depth], column]
    return symbols
