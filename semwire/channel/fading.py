"""Rayleigh fading."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from semwire.link.events import Frame


@dataclass
class RayleighFading:
    """y = |h|·x, where h ~ CN(0, 1) is drawn anew every `coherence` complex symbols.

    Two real symbols make one complex symbol. A receiver that knows h undoes its phase, which leaves
    circular noise as it was, so only the amplitude is applied and reported.
    """

    coherence: int = 1
    _gain: float = field(default=0.0, init=False)
    _age: int = field(default=0, init=False)  # Real symbols that have met the current gain.

    def apply(self, frame: Frame, rng: Generator) -> Frame:
        span, size = 2 * self.coherence, len(frame.symbols)
        fade_of_symbol = (self._age + np.arange(size)) // span
        fades = rng.rayleigh(np.sqrt(0.5), fade_of_symbol[-1] + 1)
        if self._age:
            fades[0] = self._gain
        self._gain, self._age = fades[-1], (self._age + size) % span
        gains = fades[fade_of_symbol]
        return replace(frame, symbols=gains * frame.symbols, gains=gains)
