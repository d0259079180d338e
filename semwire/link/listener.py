"""The receiver's end of the link.

A message passes through up to three stages: its facts, then, if verified facts hold escapes, the
length of the spelling, and the spelling itself. A stage is a row of blocks. At the end of each
round every open block is decoded and says what more it needs. A block closes when its check word
passes or when it cannot be helped. The message ends after the last stage, or after any stage that
leaves a block unverified. A one-shot message ends with its first round.
"""

from collections.abc import Generator

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import checked_name
from semwire.link.block import Block, Guess
from semwire.link.check_word import CHECK_BITS
from semwire.link.decoder import Decoder
from semwire.link.events import (
    MAX_MESSAGE_SYMBOLS,
    MAX_OPENING_SYMBOLS,
    MAX_STREAM_SYMBOLS,
    Feedback,
    Finished,
    Frame,
    Header,
    Request,
    RoundEnd,
)
from semwire.link.observations import Observations
from semwire.link.pacing import INTERFERENCE, OPENING_SHARE, Pacer
from semwire.link.prefix_tree import PrefixTree
from semwire.link.reception import ReceivedFact, Reception
from semwire.link.spelling import MAX_PIECES, has_escape, piece_count, read_spelling
from semwire.link.streams import BLOCK_ITEMS, KINDS, Kind
from semwire.link.words import Phrase

MAX_ROUNDS = 256

_ONE_SHOT_EFFORT = 1024.0
_LENGTH_BITS, _PIECE_BITS = 10.0, 24.0  # Typical surprisals.
_BLIND_RATE = 1.0  # Bits a symbol, until one has arrived.
_RATE_MEMORY = 256  # Symbols.
_MOST_ASKED = MAX_STREAM_SYMBOLS - MAX_OPENING_SYMBOLS

Asking = tuple[Ints, Ints]


class Listener:
    """Receives one message. Frames may come twice, or in any order within their round."""

    reception: Reception
    """Set once `end_round` has returned `Finished`."""

    def __init__(self, decoder: Decoder, header: Header, check_bits: int = CHECK_BITS) -> None:
        if header.profile != decoder.profile.digest:
            raise InvalidInputError(
                f"the message was made with profile {header.profile!r}, "
                f"but the receiver has {decoder.profile.digest!r}"
            )
        decoder.fact_tree(header.codebook)  # Refuses a codebook that the profile lacks.
        self.header, self._decoder, self._check_bits = header, decoder, check_bits
        self._frames: list[Frame] = []
        self._symbols_heard = self._round = 0
        self._allowance = MAX_MESSAGE_SYMBOLS - MAX_OPENING_SYMBOLS * header.fact_count
        self._rates = np.full(KINDS, _BLIND_RATE)
        self._rate_weight = 0
        self._feedback: Feedback | None = None
        self._stages = self._receive()

    def hear(self, frame: Frame) -> None:
        if frame.header != self.header:
            raise InvalidInputError("the frame's header differs from that of its message")
        if frame.offsets.min() < 0 or frame.offsets.max() >= MAX_STREAM_SYMBOLS:
            raise InvalidInputError(f"a stream has only {MAX_STREAM_SYMBOLS} symbols")
        self._symbols_heard += len(frame.symbols)
        if self._symbols_heard > 2 * MAX_MESSAGE_SYMBOLS:
            raise TooLargeError(f"a message has at most {MAX_MESSAGE_SYMBOLS} symbols")
        self._frames.append(frame)

    def end_round(self, marker: RoundEnd) -> Feedback:
        """Decode, and say what more is needed. A marker that comes again gets the same answer."""
        if self._feedback and (marker.round <= self._round or isinstance(self._feedback, Finished)):
            return self._feedback
        self._round = max(marker.round, self._round + 1)
        self._decoder.fact_tree(self.header.codebook)
        if asking := next(self._stages, None):
            self._feedback = Request(self.header.message_id, self._round, *asking)
        else:
            opening = OPENING_SHARE * self._decoder.typical_bits() / self._rates[Kind.EMBEDDING]
            symbols = round(min(max(opening, 1), MAX_OPENING_SYMBOLS))
            self._feedback = Finished(self.header.message_id, self.reception.verified, symbols)
        return self._feedback

    def _receive(self) -> Generator[Asking, None, None]:
        """The whole message as one story, which pauses at each request until the next round ends."""
        count, tree = self.header.fact_count, self._decoder.fact_tree(self.header.codebook)
        blocks = self._blocks(tree, range(count))
        if self.header.one_shot:
            for block, news in zip(blocks, self._news_for(blocks), strict=True):
                block.hear(news, np.full(len(block.items), _ONE_SHOT_EFFORT))
            phrases = None
        else:
            phrases = yield from self._verify(blocks, self._decoder.typical_bits())
        names: list[str] | None = []
        if phrases and any(map(has_escape, phrases)):
            names = yield from self._spelling()
        spelled = iter(names or [])
        facts = [ReceivedFact.of(*guess, spelled) for b in blocks for guess in self._guesses(b)]
        self.reception = Reception(phrases is not None and names is not None, facts)

    def _spelling(self) -> Generator[Asking, None, list[str] | None]:
        first, tree = self.header.fact_count, self._decoder.spelling_tree()
        length = yield from self._verify(self._blocks(tree, range(first, first + 1)), _LENGTH_BITS)
        if not length or not 0 < (count := piece_count(length[0])) <= MAX_PIECES:
            return None
        blocks = self._blocks(tree, range(first + 1, first + 1 + count))
        pieces = yield from self._verify(blocks, _PIECE_BITS)
        try:
            return [checked_name(name) for name in read_spelling(pieces)] if pieces else None
        except (ValueError, IndexError):
            return None

    def _verify(
        self, blocks: list[Block], typical_bits: float
    ) -> Generator[Asking, None, list[Phrase] | None]:
        """Ask for symbols until every block is closed. Return their phrases if all were verified."""
        pacers = {block: Pacer(block, typical_bits, self._check_bits) for block in blocks}
        asked = {block: np.zeros((len(block.items), KINDS), np.int64) for block in blocks}
        open_blocks = blocks
        while True:
            wishes = {}
            for block, news in zip(open_blocks, self._news_for(open_blocks), strict=True):
                block.hear(news, pacers[block].efforts())
                counts = np.minimum(
                    self._symbols_for(pacers[block].needs()), _MOST_ASKED - asked[block]
                )
                if block.verified is None and counts.any():
                    wishes[block] = counts
                    asked[block] += counts
            open_blocks = list(wishes)
            self._allowance -= sum(int(counts.sum()) for counts in wishes.values())
            if not wishes or self._is_hopeless():
                break
            yield (
                np.concatenate(
                    [KINDS * b.items.start + np.flatnonzero(c) for b, c in wishes.items()]
                ),
                np.concatenate([counts[counts > 0] for counts in wishes.values()]),
            )
        if any(block.verified is None for block in blocks):
            return None
        return [phrase for block in blocks for phrase in block.verified or []]

    def _is_hopeless(self) -> bool:
        too_faint = self._rates[Kind.CHECK] * _MOST_ASKED < self._check_bits
        return bool(too_faint) or self._allowance < 0 or self._round >= MAX_ROUNDS

    def _symbols_for(self, bits: Floats) -> Ints:
        symbols = np.clip(np.rint(bits / self._rates), 1, MAX_STREAM_SYMBOLS)
        return np.where(bits > 0, symbols, 0).astype(np.int64)

    def _news_for(self, blocks: list[Block]) -> list[Observations]:
        """Share out the round's symbols, and note what they say of the channel."""
        news, self._frames = Observations.of(self._frames), []
        if size := len(news.streams):
            rates = [news.information(INTERFERENCE * (k == Kind.EMBEDDING)).mean() for k in Kind]
            weights = [self._rate_weight, size]
            self._rates = np.maximum(
                np.average([self._rates, rates], axis=0, weights=weights), 1e-12
            )
            self._rate_weight = min(sum(weights), _RATE_MEMORY)
        order = np.argsort(news.streams)
        edges = KINDS * np.array([[block.items.start, block.items.stop] for block in blocks])
        return [news.select(order[a:b]) for a, b in np.searchsorted(news.streams[order], edges)]

    def _blocks(self, tree: PrefixTree, items: range) -> list[Block]:
        return [
            Block(tree, self.header.message_id, items[at : at + BLOCK_ITEMS], self._check_bits)
            for at in range(0, len(items), BLOCK_ITEMS)
        ]

    def _guesses(self, block: Block) -> list[Guess]:
        if block.verified is None:
            return block.guesses()
        return [Guess(phrase, 1 - 2**-self._check_bits, False) for phrase in block.verified]
