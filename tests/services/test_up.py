"""`semwire up`, as a process of its own."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pytest

from semwire.client import Client
from semwire.errors import ConflictError, UnavailableError
from semwire.home import Home
from semwire.serving.contract import CONTRACTS
from semwire.serving.endpoints import Endpoints
from semwire.stack import Stack


def until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.05)


def test_up_revives_killed_services_keeps_messages_and_stops_cleanly(
    tmp_path, fitted_home, flights
):
    home = Home(shutil.copytree(fitted_home, tmp_path / "home"))
    command = [sys.executable, "-m", "semwire", "up", "--home", home.path, "--any-ports"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as up:
        try:
            until(home.endpoints.exists, up)
            assert stat.S_IMODE(home.endpoints.stat().st_mode) == 0o600
            first = Endpoints.read(home.path)
            with pytest.raises(ConflictError, match="already running"), Stack(home, any_ports=True):
                pass
            with Client(home.path) as client:
                client.send(flights[:3], id="kept")
                stored = client.message("kept")

            for name in ("receiver", "transmitter"):
                os.kill(first[name].pid, signal.SIGKILL)
            until(lambda: Endpoints.read(home.path) != first, up)
            time.sleep(1)  # For the proxy to reconnect.
            with Client(home.path) as client:
                assert client.send(flights[:3], id="kept").repeated
                with pytest.raises(ConflictError):
                    client.send(flights[3:6], id="kept")
                assert client.message("kept") == stored
        finally:
            up.terminate()
        printed = up.stdout.read().decode()  # It ends only once every service has.

    assert up.returncode == 0, printed
    assert "semwire url" in printed
    assert first.token not in printed and "Traceback" not in printed
    with pytest.raises(UnavailableError, match="semwire up"):
        Client(home.path)


@pytest.mark.parametrize("name", [name for name in CONTRACTS if name != "receiver"])
def test_only_the_receiver_may_load_torch(stack, name):
    maps = Path(f"/proc/{stack.endpoints[name].pid}/maps")
    if not maps.exists():
        pytest.skip("this system has no /proc")
    assert "cygrpc" in maps.read_text()
    assert "libtorch" not in maps.read_text()
