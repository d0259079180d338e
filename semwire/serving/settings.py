"""What every service can be told, through variables named SEMWIRE_HOST, SEMWIRE_TOKEN and so on."""

import contextlib
import os
import secrets
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field, FilePath, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from semwire.errors import InvalidInputError
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.failures import invalid


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SEMWIRE_", env_ignore_empty=True)

    home: Path = Path("~/.semwire").expanduser()
    database_url: str | None = Field(default=None, repr=False)  # Unset: SQLite files in the home.

    host: str = "127.0.0.1"
    http_port: int | None = Field(default=None, ge=1, le=65535)  # Unset: the service's usual port.
    grpc_port: int | None = Field(default=None, ge=1, le=65535)

    # Where each service's gRPC face is, as host:port. Unset: its usual port on this machine.
    transmitter: str | None = None
    channel_proxy: str | None = None
    receiver: str | None = None
    kb_sync: str | None = None

    token: SecretStr | None = None  # Unset: the one in the home, made on first use.
    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    tls_authority: FilePath | None = None  # What callers trust. Unset: the certificate itself.

    max_body_bytes: int = Field(default=16 * 2**20, ge=1, lt=2**31)
    max_in_flight: int = Field(default=128, ge=1)
    stop_seconds: float = Field(default=10, ge=0)  # How long a stop waits for the work in flight.
    stop_with_stdin: bool = False  # For a supervisor, so that its death leaves no orphans.

    @model_validator(mode="after")
    def _key_goes_with_certificate(self) -> Self:
        if (self.tls_certificate is None) != (self.tls_key is None):
            raise ValueError("SEMWIRE_TLS_CERTIFICATE and SEMWIRE_TLS_KEY must be set together")
        return self

    def address(self, service: ServiceName) -> str:
        return getattr(self, service) or f"127.0.0.1:{CONTRACTS[service].grpc_port}"

    @property
    def trusted_certificates(self) -> Path | None:
        """What a caller checks a service's certificate against, or None without TLS."""
        return self.tls_authority or self.tls_certificate

    @cached_property
    def bearer_token(self) -> str:
        token = (self.token.get_secret_value() if self.token else _token_in(self.home)).strip()
        if not (token and token.isascii() and token.isprintable()):
            raise InvalidInputError("the token must be printable ASCII, and not empty")
        return token


Variables = TypeVar("Variables", bound=BaseSettings)


def read_settings(kind: type[Variables]) -> Variables:
    """Read the environment, or raise an error that names the variable at fault."""
    try:
        return kind()
    except ValidationError as error:
        first = error.errors()[0]
        variable = [f"SEMWIRE_{field}".upper() for field in first["loc"][:1]]
        raise invalid((*variable, *first["loc"][1:]), first["msg"]) from None
    except SettingsError as error:
        raise InvalidInputError(f"{error}: it must be JSON") from None


def _token_in(home: Path) -> str:
    """Read the home's token. Of several processes that race to make it, one wins whole."""
    path = home / "token"
    if not path.exists():
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            print(secrets.token_urlsafe(), file=draft, flush=True)
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text()
