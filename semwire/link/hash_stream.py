"""Endless pseudo-random symbols seeded by a hash: what chain streams and check words are made of.

Unlike an embedding, such a stream cannot be decoded slot by slot. It can only test a hypothesis,
but it spends all its power on that.
"""

from statistics import NormalDist

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.splitmix import draw

_quantiles = np.array([NormalDist().inv_cdf((at + 0.5) / 64) for at in range(64)])
LEVELS = _quantiles / np.sqrt(np.mean(_quantiles**2))
"""64 equally likely values of mean power 1, at the quantiles of a Gaussian."""


@kernel
def level_at(seed: np.uint64, offset: int) -> int:
    return int(draw(seed, offset) >> np.uint64(58))


@kernel
def stream_symbols(seeds: Ints, offsets: Ints) -> Floats:
    """Symbol `offsets[i]` of the stream seeded by `seeds[i]`, for each i."""
    symbols = np.empty(len(seeds))
    for i in range(len(seeds)):
        symbols[i] = LEVELS[level_at(seeds[i], offsets[i])]
    return symbols


@kernel
def stream_scores(seeds: Ints, offsets: Ints, log_ratios: Floats) -> Floats:
    """For each seed, ln of its stream's likelihood over the mean likelihood of a random stream.

    `log_ratios[i, level]` is that figure for the one symbol that was heard at `offsets[i]`.
    """
    scores = np.zeros(len(seeds))
    for i in range(len(offsets)):
        offset, ratios = offsets[i], log_ratios[i]
        for at in range(len(seeds)):
            scores[at] += ratios[level_at(seeds[at], offset)]
    return scores
