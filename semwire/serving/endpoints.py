"""Where running services are: the endpoints.json that `semwire up` keeps in a home."""

import os
import tempfile
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, SecretStr, ValidationError

from semwire.errors import FormatError, UnavailableError
from semwire.home import Home
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.settings import Settings, read_settings


class Endpoint(BaseModel):
    http: str
    grpc: str
    pid: int


class Endpoints(BaseModel):
    token: str = Field(repr=False)
    transmitter: Endpoint
    channel_proxy: Endpoint
    receiver: Endpoint
    kb_sync: Endpoint
    tls_authority: Path | None = None

    @classmethod
    def read(cls, home: str | os.PathLike[str]) -> Self:
        path = Home(home).endpoints
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            raise _nothing_runs(home) from None
        except ValidationError:
            raise FormatError(f"{path} is damaged: run `semwire up` again") from None

    def write(self, home: Home) -> None:
        """Replace the home's file in one step. Only its owner can read it."""
        with tempfile.NamedTemporaryFile("w", dir=home.path, delete=False) as draft:
            draft.write(self.model_dump_json(indent=2, exclude_none=True))
        Path(draft.name).replace(home.endpoints)

    def __getitem__(self, service: ServiceName) -> Endpoint:
        endpoint: Endpoint = getattr(self, service)
        return endpoint


def find_services(home: str | os.PathLike[str] | None = None) -> Settings:
    """A caller's settings: the SEMWIRE_* variables, and the home for what they leave unset."""
    settings = read_settings(Settings)
    place = Home(home or settings.home)
    found: dict[str, object] = {}
    if place.endpoints.exists():
        endpoints = Endpoints.read(place.path)
        found = {service: endpoints[service].grpc for service in CONTRACTS}
        found |= {"token": SecretStr(endpoints.token), "tls_authority": endpoints.tls_authority}
    elif not (settings.token or (place.path / "token").exists()):
        raise _nothing_runs(place.path)
    unset = {name: value for name, value in found.items() if getattr(settings, name) is None}
    return settings.model_copy(update={"home": place.path, **unset})


def _nothing_runs(home: str | os.PathLike[str]) -> UnavailableError:
    return UnavailableError(f"no services are running in {home}: start them with `semwire up`")
