"""The examples in docs/api.md, run against the services as they stand there."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from semwire.serving.contract import CONTRACTS

MANUAL = (Path(__file__).parents[2] / "docs" / "api.md").read_text("utf-8")


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def default_home(stack, client, monkeypatch):
    monkeypatch.setenv("SEMWIRE_HOME", str(stack.home.path))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.mark.parametrize("example", examples("python"), ids=["blocking", "asyncio"])
def test_the_python_examples_run(example, capsys):
    exec(example, {})
    assert capsys.readouterr().out


def test_the_curl_and_grpcurl_examples_run(stack, client, program):
    program("curl"), program("grpcurl")
    script = "\n".join(examples("sh"))
    for name, usual in CONTRACTS.items():
        script = script.replace(f"http://127.0.0.1:{usual.http_port}", stack.endpoints[name].http)
        script = script.replace(f"127.0.0.1:{usual.grpc_port}", stack.endpoints[name].grpc)
    printed = subprocess.check_output(["sh", "-e", "-c", script], text=True)
    assert "Michael Collins" in printed
    assert client.message("first").status == client.message("second").status == "verified"


@pytest.mark.parametrize("name", CONTRACTS)
def test_every_route_is_in_the_manual(rest, name):
    for path, methods in rest(name).get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            assert f"`{method.upper()} {path}` | `{operation['operationId']}`" in MANUAL
