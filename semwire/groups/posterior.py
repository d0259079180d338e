"""The posterior over hypergraphs (SBRF Eqs. 1 and 5-7), as tables that a sampler can read.

With δ(e) copies of each group e, and c the number of copies of any group that hold a pair,

    log P(H | Ĝ) = Σ_e [θ(e) - (β + γ)(δ(e) - 1)] + Σ_pairs log P(observation | c) + constant,

where the first sum is over the groups in H. Eq. 7 is θ(e) = -β, and the learned prior gives each
group its own θ. A group of two touches only its own pair, so its copies are summed out exactly:
the sampler moves among larger groups, and never has to break one into pairs step by step.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates
from semwire.groups.ragged import Ragged

MAX_COUNT = 24
"""A pair's count is read as "this many" if it is higher."""
CERTAIN = 30.0
SPARE_COVERS = 6
"""The tables end this far past the highest count, and go on in a straight line from there."""


@dataclass(frozen=True)
class Parameters:
    """The constants of Eqs. 5 and 7."""

    sparsity: float = 5.0  # β
    uniqueness: float = 2.0  # γ
    missing_rate: float = 0.0  # 1 - p: the chance that a group fails to show one of its pairs
    false_rate: float = 1e-5  # ε: the chance that a pair shows for no reason

    @property
    def miss(self) -> float:
        """The missing rate, kept above 0 so that every hypergraph has a finite log-posterior."""
        return max(self.missing_rate, 1e-4)

    @property
    def copy_log_odds(self) -> float:
        return -self.sparsity - self.uniqueness

    def likelihood(self, counts: Ints, covers: int) -> Floats:
        """P(observation | c) for each count and each c below `covers`: (counts, covers).

        Count 0 stands for a pair that was seen, but not counted, and gives Eq. 5:

            1 - (1 - ε)(1 - p)^c

        Otherwise each of the c groups shows the pair with probability p, and each sighting beyond
        those has odds ε.

        >>> Parameters(missing_rate=0.1, false_rate=0).likelihood(np.array([0, 2]), 4).round(3)
        array([[0.   , 0.9  , 0.99 , 0.999],
               [0.   , 0.   , 0.81 , 0.243]])
        """
        miss, false = self.miss, self.false_rate

        def chance(count: int, cover: int) -> float:
            if count == 0:
                return 1 - (1 - false) * miss**cover
            return (1 - false) * sum(
                math.comb(cover, shown)
                * (1 - miss) ** shown
                * miss ** (cover - shown)
                * false ** (count - shown)
                for shown in range(min(count, cover) + 1)
            )

        return np.array([[chance(n, cover) for cover in range(covers)] for n in counts.tolist()])


class Observations(NamedTuple):
    """What is known of each of a graph's pairs."""

    counts: Ints  # (pairs,) how many groups showed it, or 0 if nobody counted
    confidences: Floats  # (pairs,) the probability that it is not a misreading

    @classmethod
    def plain(cls, pairs: int) -> Self:
        return cls(np.zeros(pairs, np.int64), np.ones(pairs))


class Posterior(NamedTuple):
    """A distribution over how many copies there are of each candidate of three or more."""

    pairs: Ragged  # The observed pairs that each candidate holds
    first_copy: Floats  # (candidates,) float64: log-weight of having it at all
    further_copy: Floats  # (candidates,) float64: log-weight of each copy after that
    pair_weights: Floats  # (pairs, covers) float32: log-weight of so many copies holding the pair
    pair_chances: Floats  # (pairs, covers) float32: P(the pair is itself a group | that many)

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        log_odds: Floats,
        pair_log_odds: Floats,
        observations: Observations,
        parameters: Parameters,
    ) -> Self:
        """`log_odds` is θ for each candidate, and `pair_log_odds` for each pair as a group.

        An absent pair has likelihood (1 - ε)(1 - p)^c, which is a fixed charge on each copy. A pair
        of confidence s may also be a misreading, with the weight that has this probability 1 - s
        when no larger group holds the pair.
        """
        counts = np.minimum(observations.counts, MAX_COUNT)
        covers = int(counts.max()) + SPARE_COVERS
        likelihood = parameters.likelihood(np.arange(counts.max() + 1), 2 * covers)
        extra = np.arange(2 * covers)[:, None] - np.arange(covers)
        copies = np.where(extra > 0, np.exp(parameters.copy_log_odds * np.abs(extra - 1)), 0)

        odds = np.exp(np.minimum(pair_log_odds, CERTAIN), dtype=np.float64)[:, None]
        as_group = odds * (likelihood @ copies)[counts]
        either = likelihood[counts, :covers] + as_group
        either += either[:, :1] * (1 / observations.confidences[:, None] - 1)

        absences = candidates.missing * math.log(parameters.miss)
        return cls(
            candidates.pairs,
            log_odds + absences,
            parameters.copy_log_odds + absences,
            np.log(either).astype(np.float32),
            (as_group / either).astype(np.float32),
        )
