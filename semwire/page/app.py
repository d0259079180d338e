"""The page's routes. Its files are public, and hold no data. Every call needs the token."""

import math
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from semwire.api.completion import CompleteRequest, CompleteResponse
from semwire.api.extraction import ExtractRequest, ExtractResponse
from semwire.api.facts import Body, FactBody
from semwire.api.knowledge import KnowledgeStatus
from semwire.api.messages import Message, MessageRequest, SendRequest, SendResponse
from semwire.channel.settings import ChannelSettings
from semwire.client import AsyncClient
from semwire.errors import NotFoundError, SemwireError
from semwire.facts import MAX_FACTS_PER_MESSAGE
from semwire.knowledge.base import KnowledgeBase
from semwire.page import exhibits
from semwire.page.address import PAGE_PATH
from semwire.serving.contract import ServiceName
from semwire.serving.rest_face import refusal
from semwire.serving.service import Service

STATIC = Path(__file__).parent / "static"
MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
FORWARDED: dict[str, tuple[ServiceName, str, type[BaseModel] | None, type[BaseModel]]] = {
    "send": ("transmitter", "Send", SendRequest, SendResponse),
    "extract": ("transmitter", "Extract", ExtractRequest, ExtractResponse),
    "transmitter": ("transmitter", "GetKnowledge", None, KnowledgeStatus),
    "channel": ("channel_proxy", "GetChannel", None, ChannelSettings),
    "tune": ("channel_proxy", "SetChannel", ChannelSettings, ChannelSettings),
    "message": ("receiver", "GetMessage", MessageRequest, Message),
    "complete": ("receiver", "Complete", CompleteRequest, CompleteResponse),
    "receiver": ("receiver", "GetKnowledge", None, KnowledgeStatus),
    "kb_sync": ("kb_sync", "GetKnowledge", None, KnowledgeStatus),
}

WithKnowledge = Callable[[Callable[[KnowledgeBase], BaseModel]], Awaitable[BaseModel]]
"""Runs a function where the serving service's knowledge base may be read."""


class SampleRequest(Body):
    count: int = Field(ge=1, le=64)

    def answer(self, knowledge: KnowledgeBase) -> "Sample":
        facts, held_out = exhibits.facts_to_try(knowledge, self.count)
        return Sample(facts=[*map(FactBody.of, facts)], held_out=held_out)


class Sample(Body):
    facts: list[FactBody]
    held_out: bool


class LimitRequest(Body):
    facts: list[FactBody] = Field(max_length=MAX_FACTS_PER_MESSAGE)
    channel: ChannelSettings

    def answer(self, knowledge: KnowledgeBase) -> "Limit":
        bits = exhibits.packed_bits(knowledge, [body.fact for body in self.facts])
        capacity = exhibits.capacity(self.channel)
        is_finite = bits is not None and 0 < capacity < math.inf
        return Limit(bits=bits, channel_uses=bits / capacity if bits and is_finite else None)


class Limit(Body):
    """The facts as packed bits, and the fewest channel uses in which any code could send those."""

    bits: int | None
    channel_uses: float | None


def mount_page(service: Service, with_knowledge: WithKnowledge) -> None:
    """Have a service serve the page. Call it inside the service's event loop."""
    files = {f"/{path.name}": path for path in STATIC.iterdir() if path.suffix in MEDIA_TYPES}
    files["/"] = STATIC / "index.html"
    routes = [Route(name, _static(path)) for name, path in files.items()]
    routes.append(Route("/calls/{name}", _Calls(service, with_knowledge).handle, methods=["POST"]))
    public = (PAGE_PATH, *(PAGE_PATH + name for name in files))
    service.mount(PAGE_PATH, Starlette(routes=routes), public)


class _Calls:
    """Answers the page's calls. Its connections last as long as the process."""

    def __init__(self, service: Service, with_knowledge: WithKnowledge) -> None:
        self._service, self._with_knowledge = service, with_knowledge
        self._client = AsyncClient(settings=service.settings)

    async def handle(self, request: Request) -> Response:
        try:
            with self._service.working_on("Page"):
                answer = await self._answer(request.path_params["name"], await request.body())
        except SemwireError as error:
            return refusal(error)
        return Response(answer.model_dump_json(), media_type="application/json", headers=HEADERS)

    async def _answer(self, name: str, body: bytes) -> BaseModel:
        if name == "sample":
            return await self._with_knowledge(SampleRequest.model_validate_json(body).answer)
        if name == "limit":
            return await self._with_knowledge(LimitRequest.model_validate_json(body).answer)
        if name not in FORWARDED:
            raise NotFoundError(f"the page makes no call named {name!r}")
        service, rpc, question, answer = FORWARDED[name]
        request = question.model_validate_json(body) if question else None
        return await self._client.call(service, rpc, request, answer)


def _static(path: Path) -> Callable[[Request], Any]:
    content = path.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, media_type=MEDIA_TYPES[path.suffix], headers=HEADERS)

    return serve
