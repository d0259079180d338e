"""Requests generated from each service's own OpenAPI, sound and unsound, meet no server error."""

import os

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from semwire.channel.settings import ChannelSettings
from semwire.client import Client
from semwire.serving.contract import CONTRACTS

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "10"))  # For each operation and mode.


@pytest.mark.parametrize("name", CONTRACTS)
@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_schemathesis_finds_no_server_error(spare_stack, name, mode):
    address = spare_stack.endpoints[name].http
    token = {"Authorization": f"Bearer {spare_stack.endpoints.token}"}
    with Client(settings=spare_stack.settings) as client:
        client.set_channel(ChannelSettings())
    described = httpx.get(f"{address}/openapi.json", headers=token, trust_env=False).json()
    for operation in described["paths"].values():
        for method in operation.values():
            del method["security"]  # Or unsound requests would mostly be wrong tokens.

    for result in schemathesis.openapi.from_dict(described).get_all_operations():
        operation = result.ok()
        if not (operation.body or operation.query or operation.path_parameters):
            continue

        @given(operation.as_strategy(generation_mode=mode))
        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        def check(case):
            answer = case.call(base_url=address, headers=token, timeout=120)
            assert answer.status_code != 401
            case.validate_response(answer, checks=[not_a_server_error, response_schema_conformance])

        check()
    assert not spare_stack.ended()
