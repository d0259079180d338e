"""Keeps a replica in step with kb_sync, through outages and changes of log."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from typing import NoReturn

from semwire.errors import UnavailableError
from semwire.knowledge.replica import Update, Version
from semwire.serving.peer import Peer
from semwire.sync import wire
from semwire.v1 import knowledge_pb2 as pb

log = logging.getLogger(__name__)

SILENCE_SECONDS = 4 * wire.HEARTBEAT_SECONDS  # A balancer's pings would hide a stalled kb_sync.
RECONNECT_SECONDS = 0.1
MAX_RETRY_SECONDS = 30.0


class Follower:
    """Hands each update to `apply`, one at a time. The replica is its owner's, who goes on serving
    from it while kb_sync is away.

    Without `facts`, updates hold only names and relations. `models` are the kinds to receive.
    """

    def __init__(
        self,
        peer: Peer,
        apply: Callable[[Update], Awaitable[object]],
        *,
        facts: bool = True,
        models: Sequence[str] = ("prior", "profile", "groups"),
    ) -> None:
        self.connected = False
        self._peer, self._apply = peer, apply
        self._request = pb.FollowRequest(names_only=not facts, models=models)
        self._version: Version | None = None
        self._failure: Exception | None = None
        self._progress = asyncio.Condition()

    @property
    def version(self) -> str:
        """The last version applied, or nothing before the first."""
        return str(self._version or "")

    async def run(self) -> NoReturn:
        """Follow the log until cancelled."""
        retry_seconds, complaint = RECONNECT_SECONDS, ""
        while True:
            try:
                async with contextlib.aclosing(self._updates()) as updates:
                    async for update in updates:
                        await self._take(update)
                        retry_seconds, complaint = RECONNECT_SECONDS, ""
            except Exception as error:
                if self._version and complaint != (complaint := type(error).__name__):
                    log.warning("the knowledge base stays at %s for now: %s", self.version, error)
                if not isinstance(error, UnavailableError):
                    retry_seconds = min(2 * retry_seconds, MAX_RETRY_SECONDS)
                    async with self._progress:
                        self._failure = error
                        self._progress.notify_all()
            self.connected = False
            await asyncio.sleep(retry_seconds)

    async def started(self) -> None:
        """Wait for the first update. Raise what waiting cannot cure, such as a wrong token."""
        async with self._progress:
            await self._progress.wait_for(lambda: self._version or self._failure)
        if self._failure and not self._version:
            raise self._failure

    async def reached(self, version: str, timeout: float) -> bool:
        """Wait until this version or a later one is applied, and tell whether that was in time."""
        wanted = Version.parse(version)
        try:
            async with asyncio.timeout(timeout), self._progress:
                await self._progress.wait_for(
                    lambda: self._version and self._version.covers(wanted)
                )
        except TimeoutError:
            return False
        return True

    async def _updates(self) -> AsyncGenerator[Update, None]:
        assembler = wire.Assembler(pb.Update)
        chunks = self._peer.stream("Follow", self._request)
        async with contextlib.aclosing(chunks):
            while chunk := await self._next_of(chunks):
                self.connected = True
                if message := assembler.add(chunk):
                    yield wire.read_update(message)

    async def _next_of(self, chunks: AsyncIterator[pb.Chunk]) -> pb.Chunk | None:
        try:
            async with asyncio.timeout(SILENCE_SECONDS):
                return await anext(chunks, None)
        except TimeoutError:
            raise UnavailableError(f"kb_sync at {self._peer.address} has fallen silent") from None

    async def _take(self, update: Update) -> None:
        self._request.version = ""  # An update that fails halfway must not be applied on top.
        await self._apply(update)
        self._request.version = str(update.version)
        async with self._progress:
            self._version = update.version
            self._progress.notify_all()
