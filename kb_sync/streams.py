"""The streaming methods: updates for followers, and the log's history for other sites."""

import asyncio
from collections.abc import AsyncIterator

from kb_sync.keeper import Keeper
from semwire.knowledge.history import History
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.replica import Update, Version
from semwire.sync import wire
from semwire.v1 import knowledge_pb2 as pb


class Streams:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper

    async def follow(self, request: pb.FollowRequest) -> AsyncIterator[pb.Chunk]:
        """Each follower reads the log at its own pace, so nothing queues up for a slow one."""
        version = Version.parse(request.version) if request.version else None
        while True:
            coming = asyncio.create_task(self._update_after(version, request))
            try:
                while (await asyncio.wait([coming], timeout=wire.HEARTBEAT_SECONDS))[1]:
                    yield wire.HEARTBEAT
            finally:
                coming.cancel()
            version = coming.result().version
            for chunk in wire.chunks_of(wire.write_update(coming.result())):
                yield chunk

    async def summarize(self, request: pb.Spans) -> AsyncIterator[pb.Chunk]:
        summaries = await asyncio.to_thread(self._history.summaries, wire.read_spans(request))
        for chunk in wire.chunks_of(pb.Summaries(summaries=summaries)):
            yield chunk

    async def list_stamps(self, request: pb.Spans) -> AsyncIterator[pb.Chunk]:
        stamps = await asyncio.to_thread(self._history.stamps, wire.read_spans(request))
        for chunk in wire.chunks_of(wire.write_stamps(stamps)):
            yield chunk

    async def fetch_deltas(self, request: pb.Stamps) -> AsyncIterator[pb.Chunk]:
        packed = await asyncio.to_thread(self._history.fetch, wire.read_stamps(request))
        for chunk in wire.chunks_of(wire.write_deltas(packed)):
            yield chunk

    async def merge_deltas(
        self, chunks: AsyncIterator[pb.Chunk]
    ) -> AsyncIterator[pb.DeltaResponse]:
        assembler = wire.Assembler(pb.StampedDeltas)
        async for chunk in chunks:
            if deltas := assembler.add(chunk):
                await asyncio.to_thread(self._history.merge, wire.read_deltas(deltas))
                yield pb.DeltaResponse(version=str(await asyncio.to_thread(self._keeper.log.head)))

    @property
    def _history(self) -> History:
        return History(self._keeper.log)

    async def _update_after(self, version: Version | None, request: pb.FollowRequest) -> Update:
        update = await self._keeper.update_after(version, request.models[:])
        return await asyncio.to_thread(_without_facts, update) if request.names_only else update


def _without_facts(update: Update) -> Update:
    changes = map(PackedDelta.from_bytes, update.changes)
    return update._replace(changes=[change.without_facts().to_bytes() for change in changes])
