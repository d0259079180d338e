"""The transmitter: it knows the names and the profile, and neither the facts nor the model."""

import asyncio
import contextlib
import uuid
from collections.abc import AsyncIterator

from semwire.api.extraction import ArrangeResponse, ExtractRequest, ExtractResponse, extract
from semwire.api.knowledge import KnowledgeStatus
from semwire.api.messages import SendRequest, SendResponse
from semwire.extraction.mentions import NameFinder
from semwire.facts import Fact
from semwire.knowledge.replica import Replica, Update
from semwire.link.profile import Profile
from semwire.link.sender import Sender
from semwire.plugins import Plugins
from semwire.serving.background import in_background
from semwire.serving.peer import Peer
from semwire.serving.service import Service
from semwire.serving.settings import Settings, read_settings
from semwire.sync.follower import Follower
from semwire.v1.link_pb2 import Handling
from transmitter.retries import Retries
from transmitter.transmission import transmit


class Transmitter:
    def __init__(self, settings: Settings) -> None:
        self._proxy = Peer("channel_proxy", settings)
        self._receiver = Peer("receiver", settings)
        self._kb_sync = Peer("kb_sync", settings)
        self._follower = Follower(self._kb_sync, self._apply, facts=False, models=("profile",))
        self._replica = Replica()
        self._finder = NameFinder(self._replica.knowledge)
        self._profile = Profile()
        self._custom = read_settings(Plugins).custom_code()
        self._retries = Retries()
        self._opening: int | None = None

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._proxy, self._receiver, self._kb_sync, in_background(self._follower.run()):
            await asyncio.to_thread(_compile_encoder)
            await self._follower.started()
            yield

    async def send(self, request: SendRequest) -> SendResponse:
        """Send facts or pairs through the channel, and answer once the receiver has stored them."""
        if request.id is None:
            return await self._send(uuid.uuid4().hex, request)
        message_id = request.id
        return await self._retries.once(
            message_id, request, lambda: self._send(message_id, request)
        )

    async def extract(self, request: ExtractRequest) -> ExtractResponse:
        """Find known names in a text, and have the receiver's prior make facts of them."""
        return await extract(
            self._finder,
            request,
            lambda names: self._receiver.call("Arrange", names, ArrangeResponse),
        )

    async def get_knowledge(self) -> KnowledgeStatus:
        """The version whose names and profile the transmitter has."""
        return KnowledgeStatus(version=str(self._replica.version))

    async def _send(self, message_id: str, request: SendRequest) -> SendResponse:
        sender = Sender(
            message_id,
            request.contents,
            self._profile,
            self._replica.knowledge.entities,
            self._replica.knowledge.relations,
            kb_version=str(self._replica.version),
            codebook=request.codebook,
            symbols_per_fact=request.symbols_per_fact,
            opening=self._opening,
            custom=self._custom,
        )
        handling = Handling(fill=request.fill, learn=request.learn)
        response, self._opening = await transmit(sender, handling, self._proxy)
        return response

    async def _apply(self, update: Update) -> None:
        profile = Profile() if update.reset else self._profile
        if blob := update.models.get("profile"):
            profile = Profile.from_bytes(blob)
        if update.reset:  # It may be large, so the old replica serves until the new one is whole.
            fresh = Replica()
            await asyncio.to_thread(fresh.apply, update)
            self._replica, self._finder = fresh, NameFinder(fresh.knowledge)
        else:
            self._replica.apply(update)
        self._profile = profile


def _compile_encoder() -> None:
    Sender("rehearsal", [Fact("rehearsal", (None,))], Profile(), (), ()).open()


def build(settings: Settings) -> Service:
    transmitter = Transmitter(settings)
    service = Service("transmitter", settings, lifespan=transmitter.running)
    service.operation("Send", "POST /v1/messages", transmitter.send)
    service.operation("Extract", "POST /v1/extract", transmitter.extract)
    service.operation("GetKnowledge", "GET /v1/kb", transmitter.get_knowledge)
    return service
