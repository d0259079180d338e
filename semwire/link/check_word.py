"""The test that keeps a plausible block from passing for the one that was sent."""

import math

import numpy as np

from semwire.arrays import Floats, Ints

CHECK_BITS = 20


class CheckWord:
    """Tests hypotheses against a check stream. A wrong block passes with chance at most 2^-bits.

    The j-th distinct hypothesis passes when its stream's likelihood, over the mean likelihood of a
    random stream, exceeds 2^bits·j(j+1). A wrong hypothesis has a stream that is independent of
    what was heard, so that ratio is a martingale of mean 1. By Ville's inequality it ever gets that
    far with probability at most 2^-bits / j(j+1), and these sum to 2^-bits. This holds whatever
    the channel does, provided that the check stream has no say in a hypothesis's number.
    """

    def __init__(self, bits: int = CHECK_BITS) -> None:
        self.bits = bits
        self._numbers: dict[int, int] = {}

    def shortfalls(self, hashes: Ints, scores: Floats) -> Floats:
        """The bits that each hypothesis lacks, from its ln likelihood ratio. Below 0, it passes."""
        numbers = self._numbers
        j = np.array([numbers.setdefault(key, len(numbers) + 1) for key in hashes.tolist()])
        needed: Floats = self.bits + np.log2(j * (j + 1.0))
        return needed - scores / math.log(2)
