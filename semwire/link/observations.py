"""The symbols that have arrived, and what the channel did to each."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.channel.quantizer import Quantizer
from semwire.link.events import MAX_QUANTIZE_BITS, MAX_STREAM_SYMBOLS, Frame
from semwire.link.hash_stream import LEVELS

VARIANCE_FLOOR = 1e-3
"""The least noise that the decoder assumes, so that a noiseless channel has finite likelihoods."""


class Observations(NamedTuple):
    """One entry for each symbol heard: value = gain·Q(symbol) + noise, with Q the quantizer."""

    streams: Ints
    offsets: Ints
    values: Floats
    gains: Floats
    variances: Floats
    quantize_bits: Ints

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> Self:
        sizes = [len(frame.symbols) for frame in frames]
        gains = [np.ones(len(f.symbols)) if f.gains is None else f.gains for f in frames]
        return cls(
            np.concatenate([np.zeros(0, int), *(f.streams for f in frames)], dtype=np.int64),
            np.concatenate([np.zeros(0, int), *(f.offsets for f in frames)], dtype=np.int64),
            np.concatenate([[], *(frame.symbols for frame in frames)]),
            np.concatenate([[], *gains]),
            np.repeat([max(frame.noise_variance, VARIANCE_FLOOR) for frame in frames], sizes),
            np.repeat(np.array([frame.quantize_bits for frame in frames], np.int64), sizes),
        )

    def select(self, which: slice | Ints) -> "Observations":
        return Observations._make(column[which] for column in self)

    def merged(self, other: "Observations") -> "Observations":
        """Both sets in order of stream and offset. A symbol that came twice counts once."""
        both = Observations._make(map(np.concatenate, zip(self, other, strict=True)))
        addresses = both.streams * MAX_STREAM_SYMBOLS + both.offsets
        return both.select(np.unique(addresses, return_index=True)[1])

    def linearized(self) -> tuple[Floats, Floats]:
        """Gains and variances under Bussgang's model: quantizing is a gain, and more noise."""
        quantizer_gains = _quantizers()[0][self.quantize_bits]
        distortion = self.gains**2 * (1 - quantizer_gains**2)
        return self.gains * quantizer_gains, self.variances + distortion

    def information(self, interference: float | Floats) -> Floats:
        """The bits that each symbol can carry, where this share of the signal is itself noise."""
        gains, variances = self.linearized()
        return 0.5 * np.log2(1 + gains**2 / (variances + interference * gains**2))

    def log_ratios(self) -> Floats:
        """(symbols, LEVELS): ln of each level's likelihood over the mean likelihood of a level."""
        levels = _quantizers()[1]
        return _log_ratios(self.values, self.gains, self.variances, self.quantize_bits, levels)


@cache
def _quantizers() -> tuple[Floats, Floats]:
    """By number of bits, where 0 is no quantizer: the gain, and what becomes of each level."""
    quantizers = [Quantizer(bits) for bits in range(1, MAX_QUANTIZE_BITS + 1)]
    gains = np.array([1, *(quantizer.gain for quantizer in quantizers)])
    return gains, np.array([LEVELS, *(quantizer(LEVELS) for quantizer in quantizers)])


@kernel
def _log_ratios(
    values: Floats, gains: Floats, variances: Floats, quantize_bits: Ints, levels: Floats
) -> Floats:
    size = levels.shape[1]
    ratios = np.empty((len(values), size))
    for i in range(len(values)):
        best, total = -np.inf, 0.0
        for level in range(size):
            error = values[i] - gains[i] * levels[quantize_bits[i], level]
            ratios[i, level] = -0.5 * error * error / variances[i]
            best = max(best, ratios[i, level])
        for level in range(size):
            ratios[i, level] -= best
            total += np.exp(ratios[i, level])
        log_mean = np.log(total / size)
        for level in range(size):
            ratios[i, level] -= log_mean
    return ratios
