"""One service as a process on loopback, for arrangements that `semwire up` does not make."""

import os
import secrets
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

import httpx
from pydantic import SecretStr

from semwire.client import Client
from semwire.serving.contract import ServiceName
from semwire.serving.ports import free_port
from semwire.serving.settings import Settings

TOKEN = secrets.token_urlsafe()


class Node:
    """Entering starts it, and leaving kills it. `settings` are named as in `Settings`."""

    process: subprocess.Popen[bytes]

    def __init__(self, name: ServiceName, home: Path, **settings: object) -> None:
        self.name = name
        self.http_port, self.grpc_port = free_port(), free_port()
        self.http, self.grpc = f"http://127.0.0.1:{self.http_port}", f"127.0.0.1:{self.grpc_port}"
        self.settings = settings | {"home": home, "token": TOKEN, "stop_with_stdin": True}
        self.settings |= {"http_port": self.http_port, "grpc_port": self.grpc_port}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        variables = {f"SEMWIRE_{name.upper()}": str(value) for name, value in self.settings.items()}
        self.process = subprocess.Popen(
            [sys.executable, "-m", self.name],
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ, **variables},
            stdin=subprocess.PIPE,
        )

    def kill(self) -> None:
        with self.process:
            self.process.kill()

    def ready(self) -> Self:
        with httpx.Client(trust_env=False, timeout=None) as http:
            while self.process.poll() is None:
                try:
                    if http.get(f"{self.http}/readyz").is_success:
                        return self
                except httpx.TransportError:
                    pass
                time.sleep(0.05)
        raise RuntimeError(f"{self.name} ended with status {self.process.returncode}")


def settings_for(**addresses: str) -> Settings:
    """A caller's settings, from each service's gRPC address."""
    return Settings.model_validate({"token": SecretStr(TOKEN), **addresses})


def client_of(*nodes: Node, timeout: float = 60) -> Client:
    return Client(
        settings=settings_for(**{node.name: node.grpc for node in nodes}), timeout=timeout
    )


def megabytes(pid: int, *, peak: bool = False) -> float:
    """A process's resident memory, as Linux reports it."""
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(status["VmHWM" if peak else "VmRSS"].split()[0]) * 1024 / 1e6
