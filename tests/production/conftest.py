"""A real PostgreSQL and a real nginx. Without them a test is skipped, or under CI fails."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from semwire.stack import free_port

NGINX_CONF = Path(__file__).parents[2] / "deploy" / "nginx.conf"


def program(name, package):
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *debian]))
    if not found:
        give_up = pytest.fail if os.getenv("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed (Debian: apt install {package})")
    return found


class Postgres:
    """A server of its own in a scratch folder, which answers only on a socket in that folder."""

    def __init__(self, folder):
        self._folder, self._pg_ctl = folder, program("pg_ctl", "postgresql")
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self.control("init", "-o", "--username=semwire --auth=trust --encoding=UTF8 --no-sync")

    def control(self, *words):
        command = [self._pg_ctl, "--silent", "--pgdata", self._folder / "data", *words]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)

    def start(self):
        self.control("start", "--log", "log", "-o", f"-h '' -k {self._folder}")

    def crash(self):
        self.control("stop", "--mode=immediate")

    def new_database(self):
        import psycopg

        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://semwire@/{name}?host={self._folder}"


@pytest.fixture(scope="session")
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(scope="session")
def balancer():
    nginx = program("nginx", "nginx-light")

    @contextmanager
    def balance(nodes):
        """Run the shipped configuration on free ports, and yield those by the usual ones."""
        fronts = {usual: free_port() for usual in (8703, 9703, 8704, 9704)}

        def backend(match):
            node = nodes[match[1]]
            return f"127.0.0.1:{node.grpc_port if match[2] == '9' else node.http_port}"

        text = re.sub(r"([\w-]+):([89])70\d", backend, NGINX_CONF.read_text())
        text = re.sub(r"listen (\d+)", lambda m: f"listen 127.0.0.1:{fronts[int(m[1])]}", text)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)  # Under root, the workers run as another user.
            (conf := Path(folder, "nginx.conf")).write_text(text.replace("/tmp/", f"{folder}/"))
            command = [nginx, "-c", conf, "-e", "stderr", "-g", "daemon off;"]
            with subprocess.Popen(command) as process:
                try:
                    while not accepts(fronts[9704]):
                        assert process.poll() is None
                        time.sleep(0.02)
                    yield {usual: f"127.0.0.1:{port}" for usual, port in fronts.items()}
                finally:
                    process.terminate()

    return balance


def accepts(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
