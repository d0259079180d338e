"""The two clients. They speak gRPC, and raise the errors of `semwire.errors`."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Self

from pydantic import BaseModel

from semwire.api.messages import FactQuery, ListedFact, Message, WatchRequest
from semwire.client.operations import Operations
from semwire.errors import UnavailableError
from semwire.knowledge.replica import Version
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.endpoints import find_services
from semwire.serving.peer import DEFAULT_TIMEOUT, BlockingPeer, Peer
from semwire.serving.protobuf import Model, to_model
from semwire.serving.settings import Settings

_PAGE_SIZE = 2000
_POLL_SECONDS = 0.02
_FOLLOWERS: tuple[ServiceName, ...] = ("receiver", "transmitter")


class Client(Operations):
    """Calls the services that run in a home, or those that `settings` name. Threads may share it.

    `timeout` is how many seconds each call may take.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        settings: Settings | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.settings, self.timeout = settings or find_services(home), timeout
        self._peers = {service: BlockingPeer(service, self.settings) for service in CONTRACTS}

    def call(
        self, service: ServiceName, rpc: str, request: BaseModel | None, answer: type[Model]
    ) -> Model:
        return self._peers[service].call(rpc, request, answer, self.timeout)

    def received(
        self,
        relation: str | None = None,
        entity: str | None = None,
        message_prefix: str | None = None,
        verified_only: bool = False,
    ) -> Iterator[ListedFact]:
        """Yield the received facts that match, oldest first."""
        query = _first_page(relation, entity, message_prefix, verified_only)
        while True:
            page = self.list_facts(query)
            yield from page.facts
            if page.next is None:
                return
            query.after = page.next

    def arrivals(self, after: int | None = None) -> Iterator[Message]:
        """Yield messages without end: those after the given `arrival`, or else new ones."""
        with closing(self._peers["receiver"].stream("Watch", WatchRequest(after=after))) as stream:
            yield from (to_model(message, Message) for message in stream)

    def wait_for(self, version: str) -> None:
        """Return once the receiver and the transmitter have this version of the knowledge base."""
        deadline = time.monotonic() + self.timeout
        for service in _FOLLOWERS:
            while _lags(service, self.knowledge(service).version, version, deadline):
                time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        for peer in self._peers.values():
            peer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Operations):
    """`Client` for asyncio. Make it inside the event loop that will use it."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        settings: Settings | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.settings, self.timeout = settings or find_services(home), timeout
        self._peers = {service: Peer(service, self.settings) for service in CONTRACTS}

    async def call(
        self, service: ServiceName, rpc: str, request: BaseModel | None, answer: type[Model]
    ) -> Model:
        return await self._peers[service].call(rpc, request, answer, self.timeout)

    async def received(
        self,
        relation: str | None = None,
        entity: str | None = None,
        message_prefix: str | None = None,
        verified_only: bool = False,
    ) -> AsyncIterator[ListedFact]:
        query = _first_page(relation, entity, message_prefix, verified_only)
        while True:
            page = await self.list_facts(query)
            for fact in page.facts:
                yield fact
            if page.next is None:
                return
            query.after = page.next

    async def arrivals(self, after: int | None = None) -> AsyncIterator[Message]:
        stream = self._peers["receiver"].stream("Watch", WatchRequest(after=after))
        async with aclosing(stream):
            async for message in stream:
                yield to_model(message, Message)

    async def wait_for(self, version: str) -> None:
        deadline = time.monotonic() + self.timeout
        for service in _FOLLOWERS:
            while _lags(service, (await self.knowledge(service)).version, version, deadline):
                await asyncio.sleep(_POLL_SECONDS)

    async def close(self) -> None:
        for peer in self._peers.values():
            await peer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _first_page(
    relation: str | None, entity: str | None, message_prefix: str | None, verified_only: bool
) -> FactQuery:
    """Unchecked, so that the receiver's refusal is the one error that a caller meets."""
    return FactQuery.model_construct(
        relation=relation,
        entity=entity,
        message_prefix=message_prefix,
        verified_only=verified_only,
        limit=_PAGE_SIZE,
    )


def _lags(service: ServiceName, version: str, wanted: str, deadline: float) -> bool:
    lags = not Version.parse(version).covers(Version.parse(wanted))
    if lags and time.monotonic() > deadline:
        raise UnavailableError(f"{service} is still at version {version}, short of {wanted}")
    return lags
