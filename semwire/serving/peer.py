"""Calls to a service over gRPC, with the token, and with its errors raised as our own."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator
from typing import Any, Self

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

from semwire.errors import UnavailableError
from semwire.serving.contract import ServiceName, describe_method
from semwire.serving.failures import raised_by
from semwire.serving.protobuf import Model, to_message, to_model
from semwire.serving.settings import Settings

DEFAULT_TIMEOUT = 300.0

# Set at both ends, so that a peer that stalls in mid-call is given up within 20 s.
KEEPALIVE = [
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),  # The token goes to the address given, and nowhere else.
    ("grpc.enable_retries", 0),
    *KEEPALIVE,
]


class _Connection:
    """What the blocking and the asyncio way of calling have in common."""

    _grpc: Any  # The module that makes channels.

    def __init__(self, name: ServiceName, settings: Settings, address: str | None = None) -> None:
        self.name = name
        self.address = address or settings.address(name)
        self._metadata = (("authorization", f"Bearer {settings.bearer_token}"),)
        self._methods: dict[str, Any] = {}
        if trusted := settings.trusted_certificates:
            credentials = grpc.ssl_channel_credentials(trusted.read_bytes())
            self._channel = self._grpc.secure_channel(self.address, credentials, _OPTIONS)
        else:
            self._channel = self._grpc.insecure_channel(self.address, _OPTIONS)

    def _start(self, rpc: str, request: object, timeout: float | None) -> Any:
        method = describe_method(self.name, rpc)
        if rpc not in self._methods:
            streaming = method.client_streaming, method.server_streaming
            shape = "_".join("stream" if streams else "unary" for streams in streaming)
            self._methods[rpc] = getattr(self._channel, shape)(
                f"/{method.containing_service.full_name}/{rpc}",
                GetMessageClass(method.input_type).SerializeToString,
                GetMessageClass(method.output_type).FromString,
            )
        if isinstance(request, BaseModel):
            request = to_message(request, method.input_type)
        elif request is None and not method.client_streaming:
            request = GetMessageClass(method.input_type)()
        return self._methods[rpc](request, timeout=timeout, metadata=self._metadata)

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            peer = f"{self.name} at {self.address}"
            raise raised_by(peer, error.code(), error.details()) from None


class Exchange:
    """A stream both ways, on which the two ends take turns."""

    def __init__(self, call: Any, peer: ServiceName) -> None:
        self._call, self._peer = call, peer

    async def write(self, message: Message) -> None:
        """If the call ends meanwhile, grpc.aio may put INTERNAL for its reason (grpc#36066)."""
        try:
            await self._call.write(message)
        except (asyncio.InvalidStateError, grpc.RpcError):
            if await self._call.code() is grpc.StatusCode.INTERNAL:
                raise UnavailableError(f"{self._peer} hung up in mid-message") from None
            await self.read()  # The call is over, and reading raises the reason.

    async def read(self) -> Any:
        message = await self._call.read()
        if message is grpc.aio.EOF:
            raise UnavailableError(f"{self._peer} hung up without an answer")
        return message


class Peer(_Connection):
    """A service, called from an event loop. It connects when first used, and again as needed."""

    _grpc = grpc.aio

    async def call(
        self,
        rpc: str,
        request: BaseModel | None,
        answer: type[Model],
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Model:
        with self._errors():
            return to_model(await self._start(rpc, request, timeout), answer)

    async def stream(
        self,
        rpc: str,
        request: Message | BaseModel | AsyncIterator[Message] | None,
        timeout: float | None = None,
    ) -> AsyncGenerator[Any, None]:
        """Yield the protobuf messages that a streaming method answers with."""
        call = self._start(rpc, request, timeout)
        try:
            with self._errors():
                async for message in call:
                    yield message
        finally:
            call.cancel()

    @contextlib.asynccontextmanager
    async def exchange(self, rpc: str, timeout: float | None = None) -> AsyncIterator[Exchange]:
        """Open a stream that the other end closes once it has given its last answer."""
        call = self._start(rpc, None, timeout)
        try:
            with self._errors():
                yield Exchange(call, self.name)
                await call.code()
        finally:
            call.cancel()

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class BlockingPeer(_Connection):
    """`Peer` for code without an event loop. Threads may share one."""

    _grpc = grpc

    def call(
        self,
        rpc: str,
        request: BaseModel | None,
        answer: type[Model],
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Model:
        with self._errors():
            return to_model(self._start(rpc, request, timeout), answer)

    def stream(
        self, rpc: str, request: Message | BaseModel | Iterator[Message] | None
    ) -> Generator[Any, None, None]:
        call = self._start(rpc, request, None)
        try:
            with self._errors():
                yield from call
        finally:
            call.cancel()

    def close(self) -> None:
        self._channel.close()
