"""Loss of whole frames, one by one or in bursts."""

from dataclasses import dataclass, field

from numpy.random import Generator

from semwire.link.events import Frame


@dataclass
class FrameLoss:
    """Drops the share `rate` of frames: independently, or by a Gilbert-Elliott chain.

    The chain drops every frame in its bad state, and leaves that state with probability
    1/`burst_length`. Where bursts that short cannot reach the rate, they grow until they do.
    """

    rate: float
    burst_length: float | None = None
    _dropping: bool | None = field(default=None, init=False)

    def apply(self, frame: Frame, rng: Generator) -> Frame | None:
        self._dropping = rng.random() < self._chance_to_drop()
        return None if self._dropping else frame

    def _chance_to_drop(self) -> float:
        if self.burst_length is None or self._dropping is None or self.rate in (0, 1):
            return self.rate
        odds = self.rate / (1 - self.rate)
        recovery = min(1 / self.burst_length, 1 / odds)
        return 1 - recovery if self._dropping else recovery * odds
