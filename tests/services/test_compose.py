"""docker-compose.yml, without a Docker engine: its commands are run as local processes."""

import contextlib
import json
import os
import subprocess
import sysconfig
import time
from pathlib import Path

import pytest

from semwire.cli.tour import tour
from semwire.client import Client
from semwire.serving.ports import free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services(program):
    command = [program("docker-compose"), "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=ROOT))["services"]


def test_ports_are_published_on_loopback_only_and_data_is_in_a_volume(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert [port["host_ip"] for port in ports] == ["127.0.0.1"] * 8
    for service in services.values():
        volume = service["volumes"][0]
        assert (volume["type"], volume["target"]) == (
            "volume",
            service["environment"]["SEMWIRE_HOME"],
        )
        assert "SEMWIRE_TOKEN" not in service["environment"]


def test_the_commands_and_health_checks_bring_up_the_link_and_send_the_sample(
    services, tmp_path, monkeypatch, capsys
):
    local = {"/data": str(tmp_path), "0.0.0.0": "127.0.0.1"}
    for name, service in services.items():
        for port in service.get("ports", []):
            free = free_port()
            local |= {
                str(port["target"]): str(free),
                f"{name}:{port['target']}": f"127.0.0.1:{free}",
            }

    def environment(service):
        variables = {
            name: local.get(value, value) for name, value in service["environment"].items()
        }
        for peer in ("TRANSMITTER", "CHANNEL_PROXY", "RECEIVER", "KB_SYNC"):
            assert variables[f"SEMWIRE_{peer}"].startswith("127.0.0.1:"), "no such service or port"
        search_path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
        return os.environ | variables | {"PATH": search_path}

    def run(service, command):
        return subprocess.run(command, env=environment(service), cwd=tmp_path, capture_output=True)

    sample = services["sample"]
    with contextlib.ExitStack() as running:
        processes = {}
        for name in sample["depends_on"]:
            service = services[name]
            process = subprocess.Popen(service["command"], env=environment(service), cwd=tmp_path)
            processes[name] = running.enter_context(process)
            running.callback(process.terminate)
        for name in sample["depends_on"]:
            while run(services[name], services[name]["healthcheck"]["test"][1:]).returncode:
                assert all(process.poll() is None for process in processes.values())
                time.sleep(0.5)

        sent = run(sample, sample["command"])
        assert sent.returncode == 0, sent.stderr.decode()
        for variable in sample["environment"]:
            monkeypatch.setenv(variable, environment(sample)[variable])
        with Client() as client:
            message = client.message("sample")
            tour(client)  # These services hold the whole sample, as the demo's do.
    shown = capsys.readouterr().out
    assert "64 of 64 arrived as sent" in shown
    assert "inferred  Michael Collins" in shown
    assert "after   Paul Weitz (stored" in shown
    assert (message.status, len(message.facts)) == ("verified", 64)
    assert [process.returncode for process in processes.values()] == [0] * 4
