"""Metropolis-Hastings over hypergraphs (SBRF Eq. 8 and Algorithm 1)."""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.groups.moves import NOBODY
from semwire.groups.posterior import Posterior


class Sampler:
    """A Markov chain whose state is the number of copies of each candidate.

    A sweep offers every move once, in a direction drawn evenly from those that the state allows.
    So Q(H' | H) is one over the number of those, and Eq. 8 accepts with probability

        min(1, P(H' | Ĝ) Q(H | H') / (P(H | Ĝ) Q(H' | H))).

    A step reads only the pairs of the groups that it changes, which costs O(L²).
    """

    def __init__(self, posterior: Posterior, start: Ints, rng: np.random.Generator) -> None:
        """`start` holds the copies of each candidate to begin with."""
        self._posterior, self._rng = posterior, rng
        pairs = len(posterior.pair_weights)
        self.copies = start.astype(np.int32)
        self.covers = posterior.pairs.spread(self.copies, pairs).astype(np.int32)
        self.log_posterior = 0.0  # Relative to the start

    def sweep(self, moves: Ints, temperature: float = 1.0) -> Floats:
        """Offer each move once, and return α for those that the state allowed.

        Below temperature 1 the chain favours the best hypergraphs.
        """
        posterior, acceptances = self._posterior, np.empty(len(moves))
        gain, proposed = _sweep(
            moves,
            self._rng.random(len(moves)),
            acceptances,
            temperature,
            *posterior.pairs,
            posterior.first_copy,
            posterior.further_copy,
            posterior.pair_weights,
            self.copies,
            self.covers,
        )
        self.log_posterior += gain
        return acceptances[:proposed]

    def chances(self) -> Floats:
        """The probability that each candidate is in the hypergraph, given the rest as it is.

        These have the same mean over the chain as `copies > 0`, with much less noise.
        """
        posterior, chances = self._posterior, np.ones(len(self.copies))
        _condition(
            *posterior.pairs,
            posterior.first_copy,
            posterior.pair_weights,
            self.copies,
            self.covers,
            chances,
        )
        return chances

    def pair_chances(self) -> Floats:
        """The probability that each pair is itself a group, given the larger groups as they are."""
        chances = self._posterior.pair_chances
        covers = np.minimum(self.covers, chances.shape[1] - 1)
        present: Floats = chances[np.arange(len(covers)), covers]
        return present


@kernel
def _sweep(
    moves: Ints,
    draws: Floats,
    acceptances: Floats,
    temperature: float,
    bounds: Ints,
    pairs: Ints,
    first_copy: Floats,
    further_copy: Floats,
    pair_weights: Floats,
    copies: Ints,
    covers: Ints,
) -> tuple[float, int]:
    """Return the gain in log-posterior, and how many moves were proposed."""

    def directions(move: int) -> tuple[bool, bool]:
        whole, one, other = moves[move, 0], moves[move, 1], moves[move, 2]
        parts_present = (one == NOBODY or copies[one] > 0) and (
            other == NOBODY or copies[other] > 0
        )
        return copies[whole] > 0, parts_present

    def apply(move: int, direction: int) -> float:
        gain = 0.0
        for place in range(3):
            group, step = moves[move, place], direction if place else -direction
            if group == NOBODY:
                break
            fewer = copies[group] + min(step, 0)
            gain += step * (further_copy[group] if fewer else first_copy[group])
            copies[group] += step
            for at in range(bounds[group], bounds[group + 1]):
                pair = pairs[at]
                fewer = min(covers[pair] + min(step, 0), pair_weights.shape[1] - 2)
                gain += step * (pair_weights[pair, fewer + 1] - pair_weights[pair, fewer])
                covers[pair] += step
        return gain

    total, proposed = 0.0, 0
    for move in range(len(moves)):
        forwards, backwards = directions(move)
        if not (forwards or backwards):
            continue
        # One draw serves twice: its whole part picks the direction, and the rest is still uniform.
        choices = forwards + backwards
        pick = int(draws[move] * choices)
        uniform = draws[move] * choices - pick
        direction = 1 if forwards and pick == 0 else -1
        gain = apply(move, direction)
        forwards, backwards = directions(move)
        acceptance = min(1.0, np.exp(gain / temperature) * choices / (forwards + backwards))
        acceptances[proposed], proposed = acceptance, proposed + 1
        if uniform < acceptance:
            total += gain
        else:
            apply(move, -direction)
    return total, proposed


@kernel
def _condition(
    bounds: Ints,
    pairs: Ints,
    first_copy: Floats,
    pair_weights: Floats,
    copies: Ints,
    covers: Ints,
    chances: Floats,
) -> None:
    """Weigh one copy against none, for each group that has no more than one."""
    for group in range(len(copies)):
        if copies[group] <= 1:
            gain = first_copy[group]
            for at in range(bounds[group], bounds[group + 1]):
                pair = pairs[at]
                fewer = min(covers[pair] - copies[group], pair_weights.shape[1] - 2)
                gain += pair_weights[pair, fewer + 1] - pair_weights[pair, fewer]
            chances[group] = 1 / (1 + np.exp(-gain))
