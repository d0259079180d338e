"""The receiver's end of the link.

A message passes through up to three stages: its facts; then, if they are verified and hold escapes,
the length of the spelling; then the spelling. At the end of each round the current stage is decoded
and says what more it needs. The message ends after the last stage, or after one that cannot be
verified within the caps on symbols and rounds. A one-shot message ends with its first round.
"""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import checked_name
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
from semwire.link.gauge import Gauge
from semwire.link.observations import Observations
from semwire.link.pacing import OPENING_SHARE
from semwire.link.prefix_tree import PrefixTree
from semwire.link.reception import ReceivedFact, Reception
from semwire.link.spelling import MAX_PIECES, has_escape, piece_count, read_spelling
from semwire.link.stage import MOST_ASKED, Asking, Stage
from semwire.link.streams import Kind
from semwire.link.transceiver import Transceiver, receive_with
from semwire.link.words import Phrase

MAX_ROUNDS = 256

_LENGTH_BITS, _PIECE_BITS = 10.0, 24.0  # Typical surprisals.

Ending = TypeVar("Ending")
Story = Generator[Asking | None, None, Ending]
"""Pauses with a request until the next round ends, and with None between blocks."""


class Listener:
    """Receives one message. Frames may come twice, or in any order."""

    reception: Reception
    """Set once `end_round` has returned `Finished`."""

    def __init__(self, decoder: Decoder, header: Header, check_bits: int = CHECK_BITS) -> None:
        if header.profile != decoder.profile.digest:
            raise InvalidInputError(
                f"the message was made with profile {header.profile!r}, "
                f"but the receiver has {decoder.profile.digest!r}"
            )
        self.header, self._decoder, self._check_bits = header, decoder, check_bits
        decoder.catch_up(header.fact_count)
        self._code = decoder.code(header.codebook)
        self._frames: list[Frame] = []
        self._gauge = Gauge()
        self._symbols_heard = self._round = 0
        self._allowance = MAX_MESSAGE_SYMBOLS - MAX_OPENING_SYMBOLS * header.fact_count
        self._feedback: Feedback | None = None
        self._story = self._receive()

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
        while (feedback := self.work_on(marker)) is None:
            pass
        return feedback

    def work_on(self, marker: RoundEnd) -> Feedback | None:
        """`end_round`, one block to a call, for a thread with other work. None means call again."""
        if self._feedback and (marker.round <= self._round or isinstance(self._feedback, Finished)):
            return self._feedback
        self._decoder.catch_up()
        try:
            asking = next(self._story)
        except StopIteration:
            self._feedback = Finished(
                self.header.message_id, self.reception.verified, self._opening()
            )
            return self._feedback
        if asking is None:
            return None
        self._round = max(marker.round, self._round + 1)
        self._feedback = Request(self.header.message_id, self._round, *asking)
        return self._feedback

    def _opening(self) -> int:
        symbols = self._gauge.symbols_for(np.array(OPENING_SHARE * self._decoder.typical_bits))
        return min(int(symbols[Kind.EMBEDDING]), MAX_OPENING_SYMBOLS)

    def _receive(self) -> Story[None]:
        count, decoder = self.header.fact_count, self._decoder
        if isinstance(self._code, Transceiver):
            self.reception = receive_with(self._code, self._news(), count, decoder.prior.knowledge)
            return
        stage, phrases = self._stage(self._code, range(count), decoder.typical_bits), None
        if self.header.one_shot:
            yield from stage.decode_once(self._news())
        else:
            phrases = yield from self._verify(stage)
        names: list[str] | None = []
        if phrases and any(map(has_escape, phrases)):
            names = yield from self._spelling()
        spelled = iter(names or [])
        facts = [ReceivedFact.of(*guess, spelled) for guess in stage.guesses()]
        self.reception = Reception(phrases is not None and names is not None, facts)

    def _spelling(self) -> Story[list[str] | None]:
        first, tree = self.header.fact_count, self._decoder.spelling_tree()
        length = yield from self._verify(self._stage(tree, range(first, first + 1), _LENGTH_BITS))
        if not length or not 0 < (count := piece_count(length[0])) <= MAX_PIECES:
            return None
        items = range(first + 1, first + 1 + count)
        pieces = yield from self._verify(self._stage(tree, items, _PIECE_BITS))
        try:
            return [checked_name(name) for name in read_spelling(pieces)] if pieces else None
        except (ValueError, IndexError):
            return None

    def _verify(self, stage: Stage) -> Story[list[Phrase] | None]:
        while True:
            streams, counts = yield from stage.advance(self._news(), self._gauge)
            self._allowance -= int(counts.sum())
            too_faint = self._gauge.rates[Kind.CHECK] * MOST_ASKED < self._check_bits
            if (
                not len(streams)
                or too_faint
                or self._allowance < 0
                or self._round + 1 >= MAX_ROUNDS
            ):
                return stage.verified()
            yield streams, counts

    def _stage(self, tree: PrefixTree, items: range, typical_bits: float) -> Stage:
        return Stage(tree, self.header.message_id, items, typical_bits, self._check_bits)

    def _news(self) -> Observations:
        """The symbols that have come since the last call."""
        news, self._frames = Observations.of(self._frames), []
        self._gauge.note(news)
        return news
