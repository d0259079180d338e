"""The four services as processes on this machine."""

import contextlib
import fcntl
import itertools
import os
import secrets
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import httpx
from pydantic import SecretStr

from semwire.client import Client
from semwire.errors import ConflictError, SemwireError, UnavailableError
from semwire.home import Home
from semwire.serving.contract import CONTRACTS, ServiceName
from semwire.serving.endpoints import Endpoint, Endpoints
from semwire.serving.ports import address, free_port, listen
from semwire.serving.settings import Settings, read_settings

_POLL_SECONDS = 0.05
_PLUGINS = {"SEMWIRE_CODEBOOK", "SEMWIRE_IMPAIRMENT"}
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Ports(NamedTuple):
    http: int
    grpc: int


class Stack:
    """Entering starts the services, and leaving stops them. They also stop if this process dies.

    `environment` adds to the variables that they inherit.
    """

    def __init__(
        self, home: Home, *, any_ports: bool = False, environment: Mapping[str, str] = {}
    ) -> None:
        self.home = home
        self.processes: dict[ServiceName, subprocess.Popen[bytes]] = {}
        settings = read_settings(Settings)
        self._token = settings.bearer_token if settings.token else secrets.token_urlsafe()
        self._host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        self._ports = {
            name: Ports(free_port(), free_port())
            if any_ports
            else Ports(contract.http_port, contract.grpc_port)
            for name, contract in CONTRACTS.items()
        }
        addresses: dict[str, str] = {name: self._grpc(name) for name in CONTRACTS}
        self.settings = settings.model_copy(update={"token": SecretStr(self._token), **addresses})
        self.environment = {
            **_ONE_THREAD,
            **os.environ,
            **{f"SEMWIRE_{name.upper()}": peer for name, peer in addresses.items()},
            "SEMWIRE_HOME": str(home.path.absolute()),
            "SEMWIRE_TOKEN": self._token,
            **environment,
        }

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as undo:
            undo.enter_context(_claimed(self.home))
            for port in itertools.chain(*self._ports.values()):
                listen(self.settings.host, port).close()
            undo.callback(self._stop_all)
            self.home.endpoints.unlink(missing_ok=True)
            for name in CONTRACTS:
                self.start(name)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    @property
    def endpoints(self) -> Endpoints:
        trusted = self.settings.trusted_certificates
        services = {
            name: Endpoint(http=self._http(name), grpc=self._grpc(name), pid=process.pid)
            for name, process in self.processes.items()
        }
        return Endpoints.model_validate(
            {"token": self._token, "tls_authority": trusted and trusted.absolute(), **services}
        )

    def start(self, name: ServiceName) -> None:
        """Start a service, or start it again on the same ports after it has ended."""
        self.stop(name)
        own = {
            "SEMWIRE_HTTP_PORT": str(self._ports[name].http),
            "SEMWIRE_GRPC_PORT": str(self._ports[name].grpc),
            "SEMWIRE_STOP_WITH_STDIN": "true",
        }
        # -P keeps a folder named `receiver` in the working directory from being run instead.
        # Plug-ins, though, are usually there.
        isolation = [] if _PLUGINS & self.environment.keys() else ["-P"]
        # In a session of its own a service misses Ctrl-C, and is stopped in its turn.
        self.processes[name] = subprocess.Popen(
            [sys.executable, *isolation, "-m", name],
            env=self.environment | own,
            stdin=subprocess.PIPE,
            start_new_session=True,
        )

    def stop(self, *names: ServiceName) -> None:
        processes = [self.processes[name] for name in names if name in self.processes]
        for process in processes:
            process.terminate()
        for process in processes:
            with process:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(self.settings.stop_seconds + 5)
                process.kill()

    def ended(self) -> list[ServiceName]:
        return [name for name, process in self.processes.items() if process.poll() is not None]

    def wait_until_ready(self) -> None:
        trusted = self.settings.trusted_certificates
        verify = ssl.create_default_context(cafile=trusted)
        with httpx.Client(verify=verify, trust_env=False) as http:
            for name in CONTRACTS:
                while not self._is_ready(name, http):
                    time.sleep(_POLL_SECONDS)

    def wait_until_current(self) -> None:
        """Return once the running services have all that the home's log holds now."""
        with Client(settings=self.settings) as client:
            client.wait_for(client.knowledge().version)

    def publish(self) -> None:
        """Tell the command line and the client, through the home, where the services are."""
        self.endpoints.write(self.home)

    def _is_ready(self, name: ServiceName, http: httpx.Client) -> bool:
        if ended := self.ended():
            raise SemwireError(f"{' and '.join(ended)} could not start, for the reason above")
        try:
            return http.get(f"{self._http(name)}/readyz").is_success
        except httpx.TransportError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UnavailableError(f"{self._http(name)} is not trusted: {error}") from error
            return False

    def _stop_all(self) -> None:
        self.home.endpoints.unlink(missing_ok=True)
        self.stop("transmitter")  # The messages that it has under way need the other three.
        self.stop(*CONTRACTS)

    def _http(self, name: ServiceName) -> str:
        scheme = "https" if self.settings.tls_certificate else "http"
        return f"{scheme}://{address(self._host, self._ports[name].http)}"

    def _grpc(self, name: ServiceName) -> str:
        return address(self._host, self._ports[name].grpc)


@contextlib.contextmanager
def _claimed(home: Home) -> Iterator[None]:
    """Keep a second stack out of the home. The claim ends with this process, however it ends."""
    try:
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder = os.open(home.path, os.O_RDONLY)
    except OSError as error:
        raise UnavailableError(f"cannot use {home.path} as a home: {error.strerror}") from error
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"services are already running in {home.path}") from None
        yield
    finally:
        os.close(folder)
