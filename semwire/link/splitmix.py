"""The link's 64-bit hash chain and its random generator, both built on SplitMix64."""

import numpy as np

from semwire.arrays import kernel

GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@kernel
def draw(seed: np.uint64, index: int) -> np.uint64:
    """Output number `index`, counted from 0, of SplitMix64 (Steele, Lea and Flood, 2014)."""
    z = seed + np.uint64(index + 1) * GOLDEN_GAMMA
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def absorb(state: np.uint64, key: np.uint64) -> np.uint64:
    """The hash of a sequence, from the hash of all but its last key."""
    return draw(state ^ key, 0)
