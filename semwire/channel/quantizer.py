"""A fixed scalar quantizer, made for a unit Gaussian."""

from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from semwire.arrays import Floats
from semwire.link.events import Frame


class _Design(NamedTuple):
    thresholds: Floats
    levels: Floats
    gain: float


@dataclass(frozen=True)
class Quantizer:
    """The Lloyd-Max quantizer with 2^bits levels, scaled so that a unit Gaussian keeps its power.

    By Bussgang's theorem Q(x) = gain·x + d, where the distortion d is uncorrelated with x and has
    variance 1 - gain².

    >>> Quantizer(1)(np.array([-0.2, 3.0])).round(6), round(Quantizer(1).gain ** 2, 4)  # 2/π
    (array([-1.,  1.]), 0.6366)
    """

    bits: int

    @property
    def gain(self) -> float:
        return _design(self.bits).gain

    def __call__(self, symbols: Floats) -> Floats:
        thresholds, levels, _ = _design(self.bits)
        return levels[np.searchsorted(thresholds, symbols)]

    def apply(self, frame: Frame, rng: Generator) -> Frame:
        return replace(frame, symbols=self(frame.symbols), quantize_bits=self.bits)


@cache
def _design(bits: int) -> _Design:
    """Run Lloyd's iteration from the high-resolution optimum, whose density is N(0, 3)."""
    size, unit, wide = 2**bits, NormalDist(), NormalDist(sigma=3**0.5)
    levels = np.array([wide.inv_cdf((at + 0.5) / size) for at in range(size)])
    for _ in range(40):
        edges = np.concatenate([[-np.inf], (levels[:-1] + levels[1:]) / 2, [np.inf]])
        masses = np.diff([unit.cdf(edge) for edge in edges])
        levels = -np.diff(np.exp(-(edges**2) / 2)) / np.sqrt(2 * np.pi) / masses
    gain = float(np.sqrt(masses @ levels**2))
    return _Design(edges[1:-1], levels / gain, gain)
