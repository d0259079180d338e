"""The two faces of the services behind one method, so that a job can use either."""

import ssl
from collections.abc import Mapping
from typing import Protocol

import httpx
from pydantic import BaseModel

from semwire.errors import SemwireError, UnavailableError
from semwire.home import Home
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.endpoints import Endpoints
from semwire.serving.protobuf import Model
from semwire.serving.settings import Settings

_ROUTES = {
    "Send": "POST /v1/messages",
    "GetMessage": "GET /v1/messages/{id}",
    "Complete": "POST /v1/complete",
    "Reconstruct": "POST /v1/reconstruct",
    "ApplyDelta": "POST /v1/deltas",
}
_ERRORS = {kind.status.value: kind for kind in SemwireError.__subclasses__()}


class Caller(Protocol):
    """`AsyncClient` is the one for gRPC."""

    async def call(
        self, service: ServiceName, rpc: str, request: BaseModel, answer: type[Model]
    ) -> Model: ...


class RestCaller:
    """Gives each call a connection to itself, since httpx's own pool slows down as it grows."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self._addresses = _http_addresses(settings)
        self._trust = ssl.create_default_context(cafile=settings.trusted_certificates)
        self._timeout = timeout
        self._token = settings.bearer_token
        self._idle: list[httpx.AsyncClient] = []

    async def call(
        self, service: ServiceName, rpc: str, request: BaseModel, answer: type[Model]
    ) -> Model:
        method, path = _ROUTES[rpc].split()
        url = self._addresses[service] + path.format_map(vars(request))
        body = request.model_dump_json() if method == "POST" else None
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            response = await client.request(method, url, content=body)
        except httpx.TransportError as error:
            raise UnavailableError(f"{service} is unavailable: {error!r}") from error
        finally:
            self._idle.append(client)
        if not response.is_success:
            raise _ERRORS.get(response.status_code, SemwireError)(response.text[:200])
        return answer.model_validate_json(response.content)

    async def close(self) -> None:
        for client in self._idle:
            await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        return httpx.AsyncClient(
            headers=headers, timeout=self._timeout, verify=self._trust, trust_env=False
        )


def _http_addresses(settings: Settings) -> Mapping[ServiceName, str]:
    """From the home's endpoints, or else the usual REST port beside each gRPC address."""
    scheme = "https" if settings.trusted_certificates else "http"
    published = Endpoints.read(settings.home) if Home(settings.home).endpoints.exists() else None
    addresses = {}
    for service, contract in CONTRACTS.items():
        grpc = settings.address(service)
        if published and published[service].grpc == grpc:
            addresses[service] = published[service].http
        else:
            addresses[service] = f"{scheme}://{grpc.rpartition(':')[0]}:{contract.http_port}"
    return addresses
