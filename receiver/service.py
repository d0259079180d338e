"""The receiver: it decodes and stores messages, completes facts and recovers groups."""

import contextlib
from collections.abc import AsyncIterator, Callable

from pydantic import BaseModel, Field

from receiver.delivery import Delivery
from receiver.inbox import Inbox
from receiver.reasoning import Reasoning
from semwire.api.completion import CompleteRequest, CompleteResponse, complete
from semwire.api.extraction import ArrangeRequest, ArrangeResponse, arrange
from semwire.api.knowledge import KnowledgeStatus, status_of
from semwire.home import Home
from semwire.knowledge.base import KnowledgeBase
from semwire.page.app import mount_page
from semwire.plugins import Plugins
from semwire.serving.background import in_background
from semwire.serving.peer import Peer
from semwire.serving.service import Service
from semwire.serving.settings import Settings, read_settings
from semwire.sync.follower import Follower

_SECONDS_PER_DAY = 86_400


class ReceiverSettings(Settings):
    retention_days: float = Field(
        default=365, gt=0, le=36_500
    )  # How long a received message is kept.


class Receiver:
    def __init__(self, settings: ReceiverSettings) -> None:
        self.reasoning = Reasoning(read_settings(Plugins).custom_code())
        self._kb_sync = Peer("kb_sync", settings)
        self._follower = Follower(self._kb_sync, self.reasoning.apply)
        home = Home(settings.home, settings.database_url)
        self.inbox = Inbox(home, settings.retention_days * _SECONDS_PER_DAY)
        self.delivery = Delivery(self.reasoning, self.inbox, self._follower, self._kb_sync)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._kb_sync, self.inbox.opened(), in_background(self._follower.run()):
            await self._follower.started()
            yield

    async def complete(self, request: CompleteRequest) -> CompleteResponse:
        """Offer the most probable ways to fill each query's gaps. Stored matches come first."""
        return await self.reasoning.with_prior(
            lambda reasoner: complete(reasoner.completer, request)
        )

    async def arrange(self, request: ArrangeRequest) -> ArrangeResponse:
        """Choose a relation and an order for the names that the transmitter found in sentences."""
        return await self.reasoning.with_prior(lambda reasoner: arrange(reasoner.prior, request))

    async def with_knowledge(self, read: Callable[[KnowledgeBase], BaseModel]) -> BaseModel:
        return await self.reasoning.with_prior(lambda reasoner: read(reasoner.replica.knowledge))

    async def get_knowledge(self) -> KnowledgeStatus:
        """The version, size and digest of the receiver's replica."""
        return await self.reasoning.with_prior(lambda reasoner: status_of(reasoner.replica))


def build(settings: ReceiverSettings) -> Service:
    receiver = Receiver(settings)
    service = Service("receiver", settings, lifespan=receiver.running)
    service.operation("GetMessage", "GET /v1/messages/{id}", receiver.inbox.get_message)
    service.operation("ListFacts", "GET /v1/facts", receiver.inbox.list_facts)
    service.operation("Complete", "POST /v1/complete", receiver.complete)
    service.operation("Reconstruct", "POST /v1/reconstruct", receiver.reasoning.reconstruct)
    service.operation("Arrange", "POST /v1/arrange", receiver.arrange)
    service.operation("GetKnowledge", "GET /v1/kb", receiver.get_knowledge)
    service.stream("Watch", receiver.inbox.watch)
    service.stream("Receive", receiver.delivery.receive)
    mount_page(service, receiver.with_knowledge)
    return service
