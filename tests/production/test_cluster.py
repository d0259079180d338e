"""Two kb_sync processes and two receivers on one PostgreSQL, behind the shipped nginx.conf."""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.production.node import TOKEN, Node, client_of, settings_for
from semwire.client import Client
from semwire.facts import Fact
from semwire.home import Home
from semwire.knowledge.exchange import converge
from semwire.knowledge.history import History

ROOT = Path(__file__).parents[2]


def test_any_process_takes_any_call_and_one_of_each_may_die(
    postgres, balancer, fitted_home, flights, tmp_path
):
    url = postgres.new_database()
    with (
        Home(tmp_path, url).log() as shared,
        Home(shutil.copytree(fitted_home, tmp_path / "x")).log() as log,
    ):
        converge(History(log), History(shared))
        shared.publish(log.replica().models)

    services = {"kb-sync": "kb_sync", "receiver": "receiver"}
    nodes = {
        host + suffix: Node(service, tmp_path / (host + suffix), database_url=url)
        for host, service in services.items()
        for suffix in ("", "-2")
    }
    with ExitStack() as stack:
        fronts = stack.enter_context(balancer(nodes))
        balanced = {"receiver": fronts[9703], "kb_sync": fronts[9704]}
        proxy = Node("channel_proxy", tmp_path)
        transmitter = Node("transmitter", tmp_path, channel_proxy=proxy.grpc)
        everyone = [*nodes.values(), proxy, transmitter]
        for node in everyone:
            node.settings |= balanced
            stack.enter_context(node)
        for node in everyone:
            node.ready()
        settings = settings_for(transmitter=transmitter.grpc, **balanced)
        client = stack.enter_context(Client(settings=settings, timeout=60))

        def write_and_send(numbers, receivers):
            news = {n: Fact("news", (f"item {n}",)) for n in numbers}
            *_, version = (client.apply_delta([fact]).version for fact in news.values())
            client.wait_for(version)
            for n, fact in news.items():
                assert client.send([fact, flights[n]], id=f"m{n}").status == "verified"
            for name in receivers:
                with client_of(nodes[name], transmitter) as direct:
                    direct.wait_for(version)
                    assert direct.knowledge("receiver") == client.knowledge("kb_sync")
                    arrived = [fact.fact for fact in direct.received(relation="flight")]
                    assert arrived == flights[: numbers.stop]

        write_and_send(range(6), ["receiver", "receiver-2"])
        assert [name for name, node in nodes.items() if not has_worked(node)] == []

        nodes["kb-sync"].kill()
        nodes["receiver"].kill()
        write_and_send(range(6, 10), ["receiver-2"])
        assert get(f"http://{fronts[8703]}/v1/messages/m0").json()["status"] == "verified"
        assert get(f"http://{fronts[8704]}/v1/kb").json() == client.knowledge().model_dump()


def get(url):
    return httpx.get(url, headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False)


def has_worked(node):
    operation = {"kb_sync": "ApplyDelta", "receiver": "Receive"}[node.name]
    return f'operation="{operation}"' in get(f"{node.http}/metrics").text


def test_the_compose_profile_is_that_arrangement(program):
    command = [
        program("docker-compose"),
        "--env-file=deploy/cluster.env",
        "config",
        "--format=json",
    ]
    services = json.loads(subprocess.check_output(command, cwd=ROOT))["services"]
    backends = re.findall(r"server ([\w-]+):(\d+)", (ROOT / "deploy/nginx.conf").read_text())
    assert len(backends) == 8
    for host, port in backends:
        variables = services[host]["environment"]
        assert port in (variables["SEMWIRE_HTTP_PORT"], variables["SEMWIRE_GRPC_PORT"])
        assert variables["SEMWIRE_DATABASE_URL"].startswith("postgresql://")
        assert variables["SEMWIRE_KB_SYNC"] == "balancer:9704"
    assert services["channel-proxy"]["environment"]["SEMWIRE_RECEIVER"] == "balancer:9703"
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
