"""Keeps the log open: writes to it, watches it for other writers, and takes its snapshots."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn, TypeVar

from semwire.api.knowledge import DeltaRequest, DeltaResponse, KnowledgeStatus, status_of
from semwire.errors import SemwireError, UnavailableError
from semwire.home import Home
from semwire.knowledge.compaction import take_snapshot, versions_since_snapshot
from semwire.knowledge.log import Log
from semwire.knowledge.replica import Replica, Update, Version
from semwire.serving.background import in_background

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

WATCH_SECONDS = 0.025  # How often to look for what another process wrote.
UPKEEP_SECONDS = 1.0
DEADLINE_SECONDS = 30.0
VERSIONS_PER_SNAPSHOT = 50_000


class Keeper:
    """One thread writes. Another owns a replica, which yields the digest and the snapshots."""

    log: Log

    def __init__(self, home: Home) -> None:
        self._home = home
        self._writer = ThreadPoolExecutor(1, "writer")
        self._replica_owner = ThreadPoolExecutor(1, "replica")
        self._replica = Replica()
        self._head: Version | None = None
        self._moved = asyncio.Event()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with self._home.log() as self.log, self._writer, self._replica_owner:
            await asyncio.wrap_future(self._replica_owner.submit(self._catch_up))
            async with in_background(self._watch(), self._keep_up()):
                yield

    async def apply(self, request: DeltaRequest) -> DeltaResponse:
        """Change the knowledge base, and answer once the change is on disk."""
        version = await _in_time(self._writer, lambda: self.log.append(request.delta(), request.id))
        self._announce(version)
        return DeltaResponse(version=str(version))

    async def status(self) -> KnowledgeStatus:
        """Tell the knowledge base's version, how many facts it holds, and its digest."""
        return await _in_time(self._replica_owner, self._catch_up)

    async def update_after(self, version: Version | None, kinds: Collection[str]) -> Update:
        """Wait until the log is at another version, and return what leads there."""
        while True:
            moved = self._moved
            if version is None or version != self._head:
                update = await asyncio.to_thread(self.log.since, version, kinds)
                if update.version != version:
                    return update
            await moved.wait()

    def _announce(self, head: Version | None) -> None:
        if head != self._head:
            self._moved.set()
            self._head, self._moved = head, asyncio.Event()

    async def _watch(self) -> NoReturn:
        while True:
            try:
                self._announce(await asyncio.to_thread(self.log.head))
            except SemwireError as error:
                if self._head:
                    logger.warning("%s", error)
                self._announce(None)  # Followers meet the error too, and try another kb_sync.
            await asyncio.sleep(WATCH_SECONDS)

    async def _keep_up(self) -> NoReturn:
        while True:
            await asyncio.sleep(UPKEEP_SECONDS)
            try:
                await asyncio.wrap_future(self._replica_owner.submit(self._snapshot_if_due))
            except SemwireError as error:
                logger.warning("no snapshot for now: %s", error)
                await asyncio.sleep(DEADLINE_SECONDS)

    def _catch_up(self) -> KnowledgeStatus:
        self._replica.apply(self.log.since(self._replica.version, kinds=()))
        return status_of(self._replica)

    def _snapshot_if_due(self) -> None:
        self._catch_up()
        if versions_since_snapshot(self.log) >= VERSIONS_PER_SNAPSHOT:
            take_snapshot(self.log, self._replica)


async def _in_time(thread: ThreadPoolExecutor, work: Callable[[], Result]) -> Result:
    """Work that has not begun when its caller leaves, or at the deadline, is dropped."""
    try:
        return await asyncio.wait_for(asyncio.wrap_future(thread.submit(work)), DEADLINE_SECONDS)
    except TimeoutError:
        raise UnavailableError(f"the database did not answer in {DEADLINE_SECONDS:g} s") from None
