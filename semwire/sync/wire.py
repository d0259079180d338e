"""Updates and stamped deltas as protobuf, cut into chunks that any gRPC peer accepts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from google.protobuf.message import DecodeError, Message

from semwire.errors import InvalidInputError, TooLargeError
from semwire.knowledge.history import Span, Stamp
from semwire.knowledge.replica import Update, Version
from semwire.v1 import knowledge_pb2 as pb

Whole = TypeVar("Whole", bound=Message)

CHUNK_BYTES = 1 << 16  # Small, since a follower takes a long wait for one as an outage.
MAX_WHOLE_BYTES = 1 << 30
HEARTBEAT = pb.Chunk()
HEARTBEAT_SECONDS = 1.0


def chunks_of(message: Message) -> Iterator[pb.Chunk]:
    data = message.SerializeToString()
    for start in range(0, len(data) or 1, CHUNK_BYTES):
        end = start + CHUNK_BYTES
        yield pb.Chunk(data=data[start:end], last=end >= len(data))


class Assembler(Generic[Whole]):
    """Puts chunks back together."""

    def __init__(self, kind: type[Whole]) -> None:
        self._kind = kind
        self._data = bytearray()

    def add(self, chunk: pb.Chunk) -> Whole | None:
        """Return the message that this chunk completes, if it does."""
        self._data += chunk.data
        if len(self._data) > MAX_WHOLE_BYTES:
            raise TooLargeError(f"the {self._kind.__name__} is over {MAX_WHOLE_BYTES} bytes")
        if not chunk.last:
            return None
        data, self._data = bytes(self._data), bytearray()
        try:
            return self._kind.FromString(data)
        except DecodeError as error:
            raise InvalidInputError(f"the {self._kind.__name__} is damaged") from error


def write_update(update: Update) -> pb.Update:
    version, reset, changes, models = update
    return pb.Update(version=str(version), reset=reset, changes=changes, models=models)


def read_update(message: pb.Update) -> Update:
    version = Version.parse(message.version)
    return Update(version, message.reset, message.changes[:], dict(message.models))


def write_spans(spans: Iterable[Span]) -> pb.Spans:
    return pb.Spans(spans=[pb.Span(start=start, end=end) for start, end in spans])


def read_spans(message: pb.Spans) -> list[Span]:
    return [Span(span.start, span.end) for span in message.spans]


def write_stamps(stamps: Iterable[Stamp]) -> pb.Stamps:
    return pb.Stamps(stamps=map(_write_stamp, stamps))


def read_stamps(message: pb.Stamps) -> list[Stamp]:
    return list(map(_read_stamp, message.stamps))


def write_deltas(packed: Mapping[Stamp, bytes]) -> pb.StampedDeltas:
    deltas = [pb.StampedDelta(stamp=_write_stamp(at), delta=blob) for at, blob in packed.items()]
    return pb.StampedDeltas(deltas=deltas)


def read_deltas(message: pb.StampedDeltas) -> dict[Stamp, bytes]:
    return {_read_stamp(entry.stamp): entry.delta for entry in message.deltas}


def _write_stamp(stamp: Stamp) -> pb.Stamp:
    return pb.Stamp(**stamp._asdict())


def _read_stamp(message: pb.Stamp) -> Stamp:
    return Stamp(message.clock, message.origin, message.id, message.fingerprint)
