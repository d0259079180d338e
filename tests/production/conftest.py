"""Services to break, a real PostgreSQL and a real nginx."""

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

from semwire.home import Home
from semwire.serving.ports import free_port
from semwire.stack import Stack

NGINX_CONF = Path(__file__).parents[2] / "deploy" / "nginx.conf"


@pytest.fixture(scope="session")
def stack(tmp_path_factory, fitted_home):
    """Not the one that other tests share. It admits few calls, so a small load is an overload."""
    home = Home(shutil.copytree(fitted_home, tmp_path_factory.mktemp("production") / "home"))
    with Stack(home, any_ports=True, environment={"SEMWIRE_MAX_IN_FLIGHT": "8"}) as running:
        running.wait_until_ready()
        running.publish()
        yield running


class Postgres:
    """A server of its own in a scratch folder, which answers only on a socket in that folder."""

    def __init__(self, pg_ctl, folder):
        self._pg_ctl, self._folder = pg_ctl, folder
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
        if self._user:
            shutil.chown(folder, self._user)
        self.control("init", "-o", "--username=semwire --auth=trust --encoding=UTF8 --no-sync")

    def control(self, *words):
        command = [self._pg_ctl, "--silent", "--pgdata", self._folder / "data", *words]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)

    def start(self):
        self.control("start", "--log", "log", "-o", f"-h '' -k {self._folder} -c fsync=off")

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
def postgres(program):
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(program("pg_ctl"), Path(folder))
        server.start()
        yield server
        server.crash()


@pytest.fixture(scope="session")
def balancer(program):
    nginx = program("nginx")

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
