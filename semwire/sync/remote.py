"""Another site's history, reached through its kb_sync."""

from collections.abc import Mapping, Sequence

from google.protobuf.message import Message

from semwire.errors import UnavailableError
from semwire.knowledge.history import Span, Stamp
from semwire.serving.peer import BlockingPeer
from semwire.sync import wire
from semwire.v1 import knowledge_pb2 as pb


class RemoteSite:
    """Stands in for a `History` in `exchange.converge`."""

    def __init__(self, peer: BlockingPeer) -> None:
        self._peer = peer

    def summaries(self, spans: Sequence[Span]) -> list[bytes]:
        return self._ask("Summarize", wire.write_spans(spans), pb.Summaries).summaries[:]

    def stamps(self, spans: Sequence[Span]) -> list[Stamp]:
        return wire.read_stamps(self._ask("ListStamps", wire.write_spans(spans), pb.Stamps))

    def fetch(self, stamps: Sequence[Stamp]) -> dict[Stamp, bytes]:
        request = wire.write_stamps(stamps)
        return wire.read_deltas(self._ask("FetchDeltas", request, pb.StampedDeltas))

    def merge(self, packed: Mapping[Stamp, bytes]) -> None:
        chunks = wire.chunks_of(wire.write_deltas(packed))
        if not list(self._peer.stream("MergeDeltas", chunks)):
            raise self._cut_short()

    def _ask(self, rpc: str, request: Message, answer: type[wire.Whole]) -> wire.Whole:
        assembler = wire.Assembler(answer)
        for chunk in self._peer.stream(rpc, request):
            if whole := assembler.add(chunk):
                return whole
        raise self._cut_short()

    def _cut_short(self) -> UnavailableError:
        return UnavailableError(f"kb_sync at {self._peer.address} hung up before it had answered")
