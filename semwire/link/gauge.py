"""The receiver's running measure of the channel, which turns bits needed into symbols."""

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.link.events import MAX_STREAM_SYMBOLS
from semwire.link.observations import Observations
from semwire.link.streams import KINDS, Kind

_INTERFERENCE = 0.1  # The share of an embedding that is noise to the search, on any channel.
_MEMORY = 256  # Symbols.


def information(heard: Observations) -> Floats:
    """The bits that each symbol brought, by its kind of stream."""
    return heard.information(_INTERFERENCE * (heard.streams % KINDS == Kind.EMBEDDING))


class Gauge:
    def __init__(self) -> None:
        self.rates = np.ones(KINDS)  # Bits a symbol, by kind of stream. A guess until one arrives.
        self._weight = 0

    def note(self, news: Observations) -> None:
        if size := len(news.streams):
            rates = np.full(KINDS, news.information(0.0).mean())
            rates[Kind.EMBEDDING] = news.information(_INTERFERENCE).mean()
            self.rates += (rates - self.rates) * size / (size + self._weight)
            self.rates = self.rates.clip(min=1e-12)
            self._weight = min(size + self._weight, _MEMORY)

    def symbols_for(self, bits: Floats) -> Ints:
        """(…, KINDS) symbols that would bring these bits: at least one, where any are needed."""
        symbols = np.rint(bits / self.rates).clip(1, MAX_STREAM_SYMBOLS)
        return np.where(bits > 0, symbols, 0).astype(np.int64)
