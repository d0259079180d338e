"""The interface of one fault of the channel."""

from typing import Protocol, runtime_checkable

from numpy.random import Generator

from semwire.link.events import Frame


@runtime_checkable
class Impairment(Protocol):
    def apply(self, frame: Frame, rng: Generator) -> Frame | None:
        """Return the frame as it leaves this stage, or None to drop it.

        A stage tells the receiver what it did through the frame's `gains`, `noise_variance` and
        `quantize_bits`, and draws all its randomness from `rng`.
        """
        ...
