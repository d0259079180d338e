"""The link's events as protobuf. Arrays travel as packed bytes, and a round in few messages."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semwire.errors import InvalidInputError
from semwire.link.events import Feedback, Finished, Forward, Frame, Header, Request, RoundEnd
from semwire.v1 import link_pb2 as wire

FRAMES_PER_BURST = 256  # Under 1 MB, and a few milliseconds of work at each hop.

_STREAM, _COUNT, _REAL = np.dtype("<i4"), np.dtype("<u2"), np.dtype("<f4")


def pack_round(events: Sequence[Forward], handling: wire.Handling) -> Iterator[wire.Burst]:
    """Pack one message's frames, of which the last may be followed by the round's marker."""
    for start in range(0, len(events), FRAMES_PER_BURST):
        burst = wire.Burst(header=wire.Header(**vars(events[0].header)), handling=handling)
        for event in events[start : start + FRAMES_PER_BURST]:
            if isinstance(event, RoundEnd):
                burst.ends_round = event.round
            else:
                burst.frames.add(
                    streams=_pack(event.streams, _STREAM),
                    offsets=_pack(event.offsets, _COUNT),
                    symbols=_pack(event.symbols, _REAL),
                    gains=b"" if event.gains is None else _pack(event.gains, _REAL),
                    noise_variance=event.noise_variance,
                    quantize_bits=event.quantize_bits,
                )
        yield burst


def unpack_header(burst: wire.Burst) -> Header:
    fields = wire.Header.DESCRIPTOR.fields_by_name
    return Header(**{name: getattr(burst.header, name) for name in fields})


def unpack_burst(burst: wire.Burst) -> list[Forward]:
    header = unpack_header(burst)
    if len(burst.frames) > FRAMES_PER_BURST:
        raise InvalidInputError(f"a burst holds at most {FRAMES_PER_BURST} frames")
    events: list[Forward] = [
        Frame(
            header,
            _unpack(frame.streams, _STREAM, np.int32),
            _unpack(frame.offsets, _COUNT, np.int32),
            _unpack(frame.symbols, _REAL, np.float32),
            _unpack(frame.gains, _REAL, np.float32) if frame.gains else None,
            frame.noise_variance,
            frame.quantize_bits,
        )
        for frame in burst.frames
    ]
    if burst.HasField("ends_round"):
        events.append(RoundEnd(header, burst.ends_round))
    return events


def pack_feedback(feedback: Feedback, *, repeated: bool = False) -> wire.Feedback:
    if isinstance(feedback, Finished):
        finished = wire.Feedback.Finished(
            verified=feedback.verified, opening=feedback.opening, repeated=repeated
        )
        return wire.Feedback(finished=finished)
    more = wire.Feedback.More(
        round=feedback.round,
        streams=_pack(feedback.streams, _STREAM),
        counts=_pack(feedback.counts, _COUNT),
    )
    return wire.Feedback(more=more)


def unpack_feedback(feedback: wire.Feedback, message_id: str) -> Feedback:
    if feedback.HasField("finished"):
        return Finished(message_id, feedback.finished.verified, feedback.finished.opening)
    streams = _unpack(feedback.more.streams, _STREAM, np.int32)
    counts = _unpack(feedback.more.counts, _COUNT, np.int32)
    if len(streams) != len(counts):
        raise InvalidInputError("the feedback is truncated: its arrays differ in length")
    return Request(message_id, feedback.more.round, streams, counts)


def _pack(array: NDArray[Any], layout: np.dtype[Any]) -> bytes:
    return array.astype(layout, copy=False).tobytes()


def _unpack(packed: bytes, layout: np.dtype[Any], native: type[np.generic]) -> NDArray[Any]:
    if len(packed) % layout.itemsize:
        raise InvalidInputError("the frame is truncated: an array ends in the middle of a number")
    return np.frombuffer(packed, layout).astype(native)
