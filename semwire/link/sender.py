"""The transmitter's end of the link. It sends an opening round, then whatever is asked for."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from semwire.arrays import Ints
from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import Fact, Relation
from semwire.link.codebook import CustomCode, code_named
from semwire.link.encoder import Encoder
from semwire.link.events import (
    MAX_FRAME_SYMBOLS,
    MAX_MESSAGE_SYMBOLS,
    MAX_OPENING_SYMBOLS,
    MAX_STREAM_SYMBOLS,
    Forward,
    Frame,
    Header,
    Request,
    RoundEnd,
)
from semwire.link.lexicon import Lexicon, spelling_lexicon
from semwire.link.profile import LEARNED_COLUMNS, Profile
from semwire.link.spelling import escape, spell
from semwire.link.streams import KINDS, Kind
from semwire.link.transceiver import Transceiver, TransceiverEncoder
from semwire.link.words import Phrase

_FIRST_OPENING = 4  # Enough for the receiver to measure the channel, and too few to waste.


class Sender:
    """Sends one message, rateless unless `symbols_per_fact` makes it one shot.

    `entities` and `relations` are what the receiver knows: other names are spelled. `opening` is
    the receiver's advice at the end of the last message.
    """

    def __init__(
        self,
        message_id: str,
        facts: Sequence[Fact],
        profile: Profile,
        entities: Container[str],
        relations: Container[Relation],
        *,
        kb_version: str = "",
        codebook: str = "identity",
        custom: CustomCode | None = None,
        symbols_per_fact: int | None = None,
        opening: int | None = None,
    ) -> None:
        one_shot = symbols_per_fact is not None
        self.header = Header(message_id, len(facts), profile.digest, kb_version, codebook, one_shot)
        self.rounds = self.channel_uses = self._turns = 0
        opening = min(opening or _FIRST_OPENING, MAX_OPENING_SYMBOLS)
        self._opening = opening if symbols_per_fact is None else symbols_per_fact
        if not 1 <= self._opening <= MAX_STREAM_SYMBOLS:
            raise InvalidInputError(f"a fact takes 1 to {MAX_STREAM_SYMBOLS} symbols")
        self._encoders: list[Encoder | TransceiverEncoder] = []
        code = code_named(codebook, profile, custom)
        if isinstance(code, Transceiver):
            self._encoders.append(TransceiverEncoder(code, facts, symbols_per_fact))
        else:
            if one_shot:  # No later round can rescue a surprise or a gap in a role of little power.
                self._turns = max(self._opening - LEARNED_COLUMNS, 0)
            phrases, new_names = escape(facts, entities, relations)
            self._add_encoder(Lexicon(profile, code), phrases)
            if new_names and not one_shot:
                length, pieces = spell(new_names)
                self._add_encoder(spelling_lexicon(), [length])
                self._add_encoder(spelling_lexicon(), pieces)
        self._sent = np.zeros(KINDS * self._encoders[-1].items.stop, np.int64)

    def open(self) -> list[Forward]:
        """The first round, which gives every fact the same symbols of the same streams."""
        streams = KINDS * np.arange(self.header.fact_count) + Kind.EMBEDDING
        counts = np.repeat([self._opening - self._turns, self._turns], len(streams))
        return self._round(np.append(streams, streams + Kind.TURNS), counts)

    def answer(self, request: Request) -> list[Forward]:
        """The next round: the symbols that follow those already sent, in each stream asked for."""
        streams, counts = request.streams.astype(np.int64), request.counts.astype(np.int64)
        if len(streams) != len(counts) or len(np.unique(streams)) != len(streams):
            raise InvalidInputError("a request needs one count for each of its distinct streams")
        if ((streams < 0) | (streams >= len(self._sent)) | (counts < 0)).any():
            raise InvalidInputError("the request names a stream that this message does not have")
        if (self._sent[streams] + counts > MAX_STREAM_SYMBOLS).any():
            raise TooLargeError(f"a stream has at most {MAX_STREAM_SYMBOLS} symbols")
        return self._round(streams, counts)

    def embedding_bits(self, bits_per_symbol: int) -> int:
        """HISR Eq. 49: what the symbols so far would take as digits. A relation needs no index."""
        return self.channel_uses * bits_per_symbol

    def _add_encoder(self, lexicon: Lexicon, phrases: Sequence[Phrase]) -> None:
        first_item = self._encoders[-1].items.stop if self._encoders else 0
        self._encoders.append(Encoder(lexicon, self.header.message_id, first_item, phrases))

    def _round(self, streams: Ints, counts: Ints) -> list[Forward]:
        total = int(counts.sum())
        if self.channel_uses + total > MAX_MESSAGE_SYMBOLS:
            raise TooLargeError(f"a message has at most {MAX_MESSAGE_SYMBOLS} symbols")
        offsets = np.arange(total) + np.repeat(
            self._sent[streams] - counts.cumsum() + counts, counts
        )
        self._sent[streams] += counts
        self.channel_uses += total
        self.rounds += 1
        frames = self._frames(np.repeat(streams, counts), offsets)
        return [*frames, RoundEnd(self.header, self.rounds)]

    def _frames(self, streams: Ints, offsets: Ints) -> Iterator[Frame]:
        """Deal symbols to frames like cards, so that a lost frame costs each stream a little."""
        symbols, items = np.empty(len(streams), np.float32), streams // KINDS
        for encoder in self._encoders:
            own = (encoder.items.start <= items) & (items < encoder.items.stop)
            symbols[own] = encoder.symbols(streams[own], offsets[own])
        frames = -(-len(streams) // MAX_FRAME_SYMBOLS)
        for at in range(frames):
            yield Frame(self.header, streams[at::frames], offsets[at::frames], symbols[at::frames])
