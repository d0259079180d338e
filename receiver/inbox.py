"""The message store as the event loop sees it: lookups, a live feed of arrivals, and expiry."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

from receiver.store import MessageStore
from semwire.api.messages import FactPage, FactQuery, Message, MessageRequest
from semwire.errors import UnavailableError
from semwire.home import Home
from semwire.serving.background import in_background
from semwire.serving.protobuf import to_message
from semwire.v1 import receiver_pb2

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25  # How soon a watcher sees what another receiver has put in a shared store.
_SWEEP_SECONDS = 60
_WATCH_BATCH = 16


class Inbox:
    _store: MessageStore

    def __init__(self, home: Home, retention_seconds: float) -> None:
        self._home, self._retention_seconds = home, retention_seconds
        self._next_arrival = asyncio.Event()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        self._store = await asyncio.to_thread(MessageStore, self._home.database_url("messages"))
        with contextlib.closing(self._store):
            async with in_background(self._expire_for_ever()):
                yield

    async def put(self, message: Message) -> bool:
        """Return once the message is on disk. False means that it was there already."""
        is_new = await asyncio.to_thread(self._store.put, message)
        self._next_arrival.set()
        self._next_arrival = asyncio.Event()
        return is_new

    async def get_message(self, request: MessageRequest) -> Message:
        """A received message, with its facts in the order sent."""
        return await asyncio.to_thread(self._store.get, request.id)

    async def list_facts(self, query: FactQuery) -> FactPage:
        """One page of the received facts, oldest first, by relation, entity or message."""
        return await asyncio.to_thread(self._store.page, query)

    async def watch(self, request: receiver_pb2.WatchRequest) -> AsyncIterator[object]:
        """Yield each message as it arrives. They are read from the store, so none is skipped."""
        seen = request.after
        if not request.HasField("after"):
            seen = await asyncio.to_thread(self._store.latest_arrival)
        while True:
            arrival = self._next_arrival
            messages = await asyncio.to_thread(self._store.arrived_after, seen, _WATCH_BATCH)
            for message in messages:
                yield to_message(message, receiver_pb2.Message.DESCRIPTOR)
                seen = message.arrival
            if not messages:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(arrival.wait(), _POLL_SECONDS)

    async def _expire_for_ever(self) -> None:
        while True:
            try:
                while await asyncio.to_thread(self._store.expire, self._retention_seconds):
                    pass
            except UnavailableError as error:
                log.warning("old messages stay for now: %s", error)
            await asyncio.sleep(min(_SWEEP_SECONDS, self._retention_seconds))
