"""A row of blocks that are received together: a message's facts, or a part of its spelling."""

from collections.abc import Generator

import numpy as np

from semwire.arrays import Ints
from semwire.link.block import Block, Guess
from semwire.link.events import MAX_OPENING_SYMBOLS, MAX_STREAM_SYMBOLS
from semwire.link.gauge import Gauge
from semwire.link.observations import Observations
from semwire.link.pacing import Pacer
from semwire.link.prefix_tree import PrefixTree
from semwire.link.search import Bias
from semwire.link.streams import BLOCK_ITEMS, KINDS, Kind
from semwire.link.words import Phrase

MOST_ASKED = MAX_STREAM_SYMBOLS - MAX_OPENING_SYMBOLS

_ONE_SHOT_EFFORT = 1024.0
_ONE_SHOT_BIAS = Bias(gap=3.5)  # With no check word, a gap must not be mistaken for a likely name.

Asking = tuple[Ints, Ints]  # Streams, and how many more symbols each needs.


class Stage:
    """A block is open until its check word passes, or the streams that it needs reach their cap."""

    def __init__(
        self, tree: PrefixTree, message_id: str, items: range, typical_bits: float, check_bits: int
    ) -> None:
        self._blocks = [
            Block(tree, message_id, items[at : at + BLOCK_ITEMS], check_bits)
            for at in range(0, len(items), BLOCK_ITEMS)
        ]
        self._open = {block: Pacer(block, typical_bits, check_bits) for block in self._blocks}
        self._asked = {b: np.zeros((len(b.items), KINDS), np.int64) for b in self._blocks}

    def decode_once(self, news: Observations) -> Generator[None, None, None]:
        """Decode a one-shot message, with a pause before each block but the first."""
        for done, (block, own) in enumerate(self._shared_out(news)):
            if done:
                yield None
            block.hear(own, np.full(len(block.items), _ONE_SHOT_EFFORT), _ONE_SHOT_BIAS)

    def advance(self, news: Observations, gauge: Gauge) -> Generator[None, None, Asking]:
        """Decode a round likewise, and return what is still needed."""
        streams, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for done, (block, own) in enumerate(self._shared_out(news)):
            if done:
                yield None
            pacer = self._open[block]
            block.hear(own, pacer.efforts(gauge.rates[Kind.EMBEDDING]), Bias())
            wish = np.minimum(gauge.symbols_for(pacer.needs()), MOST_ASKED - self._asked[block])
            if block.verified is not None or not wish.any():
                del self._open[block]
                continue
            self._asked[block] += wish
            streams.append(KINDS * block.items.start + np.flatnonzero(wish))
            counts.append(wish[wish > 0])
        return np.concatenate(streams), np.concatenate(counts)

    def verified(self) -> list[Phrase] | None:
        """Every item's phrase, if every block passed its check word."""
        if any(block.verified is None for block in self._blocks):
            return None
        return [guess.phrase for guess in self.guesses()]

    def guesses(self) -> list[Guess]:
        return [guess for block in self._blocks for guess in block.verified or block.guesses()]

    def _shared_out(self, news: Observations) -> list[tuple[Block, Observations]]:
        order = np.argsort(news.streams)
        edges = [[KINDS * block.items.start, KINDS * block.items.stop] for block in self._open]
        spans = np.searchsorted(news.streams[order], edges)
        return [(b, news.select(order[i:j])) for b, (i, j) in zip(self._open, spans, strict=True)]
