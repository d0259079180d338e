"""Turns a run of phrases into any symbol of any of their streams."""

from collections.abc import Sequence

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.embedding import embed, positions_of, prefix_hashes
from semwire.link.hash_stream import stream_symbols
from semwire.link.lexicon import Lexicon
from semwire.link.splitmix import absorb
from semwire.link.streams import BLOCK_ITEMS, KINDS, SEGMENT_ITEMS, Kind
from semwire.link.words import Phrase, message_salt


class Encoder:
    """The streams of consecutive items of one message. A block starts at the first of them."""

    def __init__(
        self, lexicon: Lexicon, message_id: str, first_item: int, phrases: Sequence[Phrase]
    ) -> None:
        self.items = range(first_item, first_item + len(phrases))
        self._tokens = lexicon.tokens(phrases)
        self._tables = lexicon.tables
        self._states = prefix_hashes(self._tables, self._tokens, item_salts(message_id, self.items))
        self._seeds = _seeds(self._states[:, -1].copy(), SEGMENT_ITEMS)

    def symbols(self, streams: Ints, offsets: Ints) -> Floats:
        """Symbol `offsets[i]` of `streams[i]`, for each i."""
        items, kinds = np.divmod(streams - KINDS * self.items.start, KINDS)
        symbols = stream_symbols(self._seeds[items, kinds], offsets)
        embedded = kinds <= Kind.TURNS
        positions = positions_of(streams, offsets)[embedded]
        symbols[embedded] = embed(
            self._tables, self._tokens, self._states, items[embedded], positions
        )
        return symbols


def item_salts(message_id: str, items: range) -> Ints:
    return _salts(np.uint64(message_salt(message_id)), items.start, len(items))


@kernel
def _salts(salt: np.uint64, first: int, count: int) -> Ints:
    salts = np.empty(count, np.uint64)
    for at in range(count):
        salts[at] = absorb(salt, np.uint64(first + at))
    return salts


@kernel
def _seeds(hashes: Ints, segment_items: int) -> Ints:
    """(items, KINDS) seeds: a chain absorbs its items' hashes, a check word its chains."""
    seeds = np.zeros((len(hashes), KINDS), np.uint64)
    for block in range(0, len(hashes), BLOCK_ITEMS):
        check = np.uint64(0)
        for segment in range(block, min(block + BLOCK_ITEMS, len(hashes)), segment_items):
            chain = np.uint64(0)
            for item in range(segment, min(segment + segment_items, len(hashes))):
                chain = seeds[item, Kind.CHAIN.value] = absorb(chain, hashes[item])
            check = absorb(check, chain)
        seeds[block, Kind.CHECK.value] = check
    return seeds
