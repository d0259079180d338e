"""A service: its operations, and the rules that every call to one of them passes."""

import asyncio
import contextlib
import hmac
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from pydantic import BaseModel
from starlette.types import ASGIApp

from semwire.errors import OverloadedError, UnauthorizedError, UnavailableError
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.failures import explained
from semwire.serving.settings import Settings

Function = Callable[..., Awaitable[BaseModel]]
StreamFunction = Callable[[Any], AsyncIterator[Any]]
Lifespan = Callable[[], AbstractAsyncContextManager[object]]

Heard = TypeVar("Heard")

SILENCE_SECONDS = 60
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


async def from_caller(reading: Awaitable[Heard]) -> Heard:
    """Wait for more of a request. A caller who stalls does not keep its place for ever."""
    try:
        async with asyncio.timeout(SILENCE_SECONDS):
            return await reading
    except TimeoutError:
        raise UnavailableError(f"the caller sent nothing for {SILENCE_SECONDS} s") from None


@dataclass(frozen=True)
class Operation:
    """One function, with the names of its two faces. Its annotations give the two models."""

    rpc: str
    method: str
    path: str
    function: Function
    request: type[BaseModel] | None
    answer: type[BaseModel]


class Service:
    """What one process offers. It is ready while its `lifespan` is entered."""

    def __init__(
        self, name: ServiceName, settings: Settings, lifespan: Lifespan = contextlib.nullcontext
    ) -> None:
        self.name, self.settings, self.lifespan = name, settings, lifespan
        self.http_port = settings.http_port or CONTRACTS[name].http_port
        self.grpc_port = settings.grpc_port or CONTRACTS[name].grpc_port
        self.operations: list[Operation] = []
        self.streams: dict[str, StreamFunction] = {}
        self.mounts: dict[str, ASGIApp] = {}
        self.public_paths = {"/healthz", "/readyz"}
        self.ready = False
        self._token = settings.bearer_token.encode()
        self._in_flight = 0

        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter(
            "semwire_calls", "Calls, by HTTP status", ["operation", "status"], registry=registry
        )
        self._seconds = Histogram(
            "semwire_call_seconds", "Call times", ["operation"], buckets=_SECONDS, registry=registry
        )
        in_flight = Gauge("semwire_calls_in_flight", "Calls being worked on", registry=registry)
        in_flight.set_function(lambda: self._in_flight)

    def operation(self, rpc: str, route: str, function: Function) -> None:
        """Offer a function as the gRPC method `rpc` and at a route such as "GET /v1/kb"."""
        method, path = route.split()
        signature = inspect.signature(function, eval_str=True)
        request = next((parameter.annotation for parameter in signature.parameters.values()), None)
        self.operations.append(
            Operation(rpc, method, path, function, request, signature.return_annotation)
        )

    def stream(self, rpc: str, function: StreamFunction) -> None:
        """Offer an async generator of protobuf messages as a streaming gRPC method."""
        self.streams[rpc] = function

    def mount(self, path: str, app: ASGIApp, public: tuple[str, ...] = ()) -> None:
        """Serve another app under `path`. Only the whole paths in `public` need no token."""
        self.mounts[path] = app
        self.public_paths.update(public)

    def authorize(self, authorization: bytes) -> None:
        scheme, _, token = authorization.partition(b" ")
        if not (hmac.compare_digest(token, self._token) and scheme.lower() == b"bearer"):
            raise UnauthorizedError("the bearer token is missing or wrong")

    def require_ready(self) -> None:
        if not self.ready:
            raise UnavailableError(f"{self.name} is starting or stopping")

    @contextlib.contextmanager
    def working_on(self, rpc: str) -> Iterator[None]:
        """Admit a call or shed it, count it, and let only a `SemwireError` out of it."""
        started, status = time.perf_counter(), 499  # 499 is a caller who left.
        self._in_flight += 1
        try:
            self.require_ready()
            if self._in_flight > (limit := self.settings.max_in_flight):
                raise OverloadedError(f"{self.name} has {limit} calls in flight; try again soon")
            yield
            status = 200
        except Exception as cause:
            error = explained(cause)
            status = error.status.value
            raise error from None
        finally:
            self._in_flight -= 1
            self._calls.labels(rpc, status).inc()
            self._seconds.labels(rpc).observe(time.perf_counter() - started)

    async def drain(self) -> None:
        """Refuse new calls, and give those in flight a while to finish."""
        self.ready = False
        deadline = time.monotonic() + self.settings.stop_seconds
        while self._in_flight and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
