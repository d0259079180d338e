"""Additive white Gaussian noise."""

from dataclasses import dataclass, replace

from numpy.random import Generator

from semwire.link.events import Frame


@dataclass(frozen=True)
class GaussianNoise:
    """y = x + n, with n ~ N(0, 10^(-snr_db/10)) (HISR Eq. 6).

    The ratio is to a signal of power 1, whatever the frame holds.

    >>> GaussianNoise(snr_db=10).variance
    0.1
    """

    snr_db: float

    @property
    def variance(self) -> float:
        return float(10 ** (-self.snr_db / 10))

    def apply(self, frame: Frame, rng: Generator) -> Frame:
        noisy = frame.symbols + rng.normal(0, self.variance**0.5, len(frame.symbols))
        return replace(frame, symbols=noisy, noise_variance=frame.noise_variance + self.variance)
