"""What crosses the link: frames and end-of-round markers forward, feedback back."""

from dataclasses import dataclass

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.errors import InvalidInputError
from semwire.facts import MAX_FACTS_PER_MESSAGE

MAX_FRAME_SYMBOLS = 256
MAX_STREAM_SYMBOLS = 2**14
MAX_MESSAGE_SYMBOLS = 2**24
MAX_OPENING_SYMBOLS = 256
MAX_QUANTIZE_BITS = 8
MAX_AMPLITUDE = 1e12


@dataclass(frozen=True)
class Header:
    """What the receiver needs before it can decode. None of it depends on what the facts say."""

    message_id: str
    fact_count: int
    profile: str  # The digest of the profile that the symbols were made with.
    kb_version: str = ""  # The receiver must know every name that this version does.
    codebook: str = "identity"
    one_shot: bool = False  # One round, with no feedback and no check word.

    def __post_init__(self) -> None:
        if not 1 <= self.fact_count <= MAX_FACTS_PER_MESSAGE:
            raise InvalidInputError(
                f"a message has 1 to {MAX_FACTS_PER_MESSAGE} facts, not {self.fact_count}"
            )


@dataclass(frozen=True, eq=False)
class Frame:
    """Some symbols of a message: `symbols[i]` is symbol `offsets[i]` of stream `streams[i]`.

    The channel fills in the last three fields, as ideal estimation would.
    """

    header: Header
    streams: Ints
    offsets: Ints
    symbols: Floats
    gains: Floats | None = None  # The fading amplitude that each symbol met, if any.
    noise_variance: float = 0.0
    quantize_bits: int = 0  # 0 is no quantizer.

    def __post_init__(self) -> None:
        size = len(self.symbols)
        if not 1 <= size <= MAX_FRAME_SYMBOLS:
            raise InvalidInputError(f"a frame has 1 to {MAX_FRAME_SYMBOLS} symbols, not {size}")
        measured = [self.symbols] if self.gains is None else [self.symbols, self.gains]
        if any(len(part) != size for part in (self.streams, self.offsets, *measured)):
            raise InvalidInputError("the frame is truncated: its arrays differ in length")
        if not all(np.abs(part).max() <= MAX_AMPLITUDE for part in measured):
            raise InvalidInputError("the frame holds a symbol or gain that is NaN or out of range")
        if not 0 <= self.noise_variance <= MAX_AMPLITUDE:
            raise InvalidInputError(f"the frame's noise variance is {self.noise_variance}")
        if not 0 <= self.quantize_bits <= MAX_QUANTIZE_BITS:
            raise InvalidInputError(f"the frame's quantizer has {self.quantize_bits} bits")


@dataclass(frozen=True)
class RoundEnd:
    """Ends a round and is never dropped, like a radio's slot clock, so nobody waits on a timer."""

    header: Header
    round: int  # Counted from 1.


@dataclass(frozen=True, eq=False)
class Request:
    """Feedback: stream `streams[i]` needs `counts[i]` more symbols."""

    message_id: str
    round: int  # The round that this answers.
    streams: Ints
    counts: Ints


@dataclass(frozen=True)
class Finished:
    """Feedback: the message is over."""

    message_id: str
    verified: bool
    opening: int  # Symbols a fact to open the next message with. It reflects the channel alone.


Forward = Frame | RoundEnd
Feedback = Request | Finished
