"""Requests generated from each service's own OpenAPI, sound and unsound, meet no server error."""

import shutil
import subprocess
import sys

import pytest

from semwire.home import Home
from semwire.serving.contract import CONTRACTS
from semwire.stack import Stack


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory, fitted_home):
    """Generated deltas would spoil the shared one."""
    home = Home(shutil.copytree(fitted_home, tmp_path_factory.mktemp("fuzzed") / "home"))
    with Stack(home, any_ports=True) as stack:
        stack.wait_until_ready()
        yield stack


@pytest.mark.parametrize("name", CONTRACTS)
def test_schemathesis_finds_no_server_error(own_stack, name, tmp_path):
    endpoints = own_stack.endpoints
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases fuzzing --max-examples 20 --seed 0 --request-timeout 60"
    ran = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run"),
            f"{endpoints[name].http}/openapi.json",
            *("--header", f"Authorization: Bearer {endpoints.token}"),
            *options.split(),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert not own_stack.ended()
