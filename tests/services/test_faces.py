"""REST and gRPC give the same answers, and refuse the same requests in the same words."""

import asyncio
import importlib
import json
import typing

import grpc
import pytest
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

from semwire.serving.contract import CONTRACTS, describe, describe_method

GAPPED = {"relation": "crew", "entities": ["Apollo 11", "Neil Armstrong", "Buzz Aldrin", None]}
CODES = {
    404: grpc.StatusCode.NOT_FOUND,
    413: grpc.StatusCode.OUT_OF_RANGE,
    422: grpc.StatusCode.INVALID_ARGUMENT,
}


def respell(value, descriptor, slot, pair):
    """Walk JSON beside its descriptor, and change how slots and pairs are written."""
    if descriptor.name in ("Slot", "Pair"):
        return (slot if descriptor.name == "Slot" else pair)(value)
    spelled = {}
    for name, item in value.items():
        field = descriptor.fields_by_name[name]
        if field.message_type:
            item = [respell(each, field.message_type, slot, pair) for each in item]
        elif field.type in (field.TYPE_INT64, field.TYPE_UINT64) and isinstance(item, str):
            item = int(item)
        spelled[name] = item
    return spelled


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(item) for name, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


@pytest.fixture
def by_grpc(stack):
    """Call with protobuf's own JSON mapping, so that nothing is shared with the services' code."""

    def call(service, rpc, body):
        method = describe_method(service, rpc)
        spelled = respell(
            body,
            method.input_type,
            slot=lambda name: {"name": name},
            pair=lambda names: {"entities": [{"name": name} for name in names]},
        )
        request = json_format.ParseDict(spelled, GetMessageClass(method.input_type)())
        with grpc.insecure_channel(stack.endpoints[service].grpc) as channel:
            answer = channel.unary_unary(f"/{method.containing_service.full_name}/{rpc}")(
                request.SerializeToString(),
                metadata=[("authorization", f"Bearer {stack.endpoints.token}")],
            )
        plain = json_format.MessageToDict(
            GetMessageClass(method.output_type).FromString(answer),
            always_print_fields_with_no_presence=True,
            preserving_proto_field_name=True,
        )
        return respell(
            plain,
            method.output_type,
            slot=lambda slot: slot.get("name"),
            pair=lambda pair: [slot["name"] for slot in pair["entities"]],
        )

    return call


@pytest.fixture
def by_rest(rest):
    def call(service, rpc, body):
        paths = rest(service).get("/openapi.json").json()["paths"]
        ((method, path),) = [
            (method, path)
            for path, methods in paths.items()
            for method, operation in methods.items()
            if operation["operationId"] == rpc
        ]
        where = {"params" if method == "get" else "json": body}
        return rest(service).request(method, path.format(**body), **where)

    return call


@pytest.mark.parametrize(
    ("service", "rpc", "body"),
    [
        ("transmitter", "Send", {"facts": [GAPPED], "id": "faces"}),
        ("transmitter", "Extract", {"text": "UA1545 left EWR for IAH."}),
        ("transmitter", "Extract", {"text": "UA1545 left EWR for IAH.", "pairs": True}),
        ("transmitter", "GetKnowledge", {}),
        ("channel_proxy", "SetChannel", {"snr_db": 0, "loss": 0.25, "burst_length": 3, "seed": 0}),
        ("channel_proxy", "SetChannel", {"fading": "rayleigh"}),
        ("channel_proxy", "GetChannel", {}),
        ("channel_proxy", "GetStats", {}),
        ("receiver", "GetMessage", {"id": "faces"}),
        ("receiver", "ListFacts", {"entity": "Apollo 11", "limit": 1}),
        ("receiver", "Complete", {"queries": [GAPPED]}),
        (
            "receiver",
            "Complete",
            {"queries": [{"entities": ["Apolo 11", None, None, None]}], "top_k": 2},
        ),
        ("receiver", "Complete", {"queries": [GAPPED | {"exclude": ["UA"]}], "explain": True}),
        ("receiver", "Reconstruct", {"pairs": [["a", "b"], ["b", "c"], ["a", "c"], ["a", None]]}),
        ("receiver", "Arrange", {"sentences": [{"names": [{"name": "UA"}, {"name": "EWR"}]}]}),
        ("receiver", "GetKnowledge", {}),
        ("kb_sync", "ApplyDelta", {"names": ["Faces"], "id": "faces"}),
        ("kb_sync", "GetKnowledge", {}),
    ],
)
def test_both_faces_answer_alike(client, by_rest, by_grpc, service, rpc, body):
    by_rest("transmitter", "Send", {"facts": [GAPPED], "id": "faces"})
    answer = by_rest(service, rpc, body).raise_for_status().json()
    assert by_grpc(service, rpc, body) == without_nulls(answer)


def sending(*facts, **options):
    return "transmitter", "Send", {"facts": list(facts), **options}


@pytest.mark.parametrize(
    ("call", "status", "cause"),
    [
        (sending(), 422, "either `facts` or `pairs`"),
        (sending(GAPPED, pairs=[["a", "b"]]), 422, "either `facts` or `pairs`"),
        (sending(GAPPED | {"relation": ""}), 422, "relation name is empty"),
        (sending(GAPPED | {"entities": []}), 422, "at least 1"),
        (sending(GAPPED | {"entities": [""]}), 422, "entity name is empty"),
        (sending(GAPPED | {"entities": ["x"] * 17}), 422, "at most 16"),
        (sending(GAPPED | {"entities": ["x" * 1025]}), 422, "longer than 1024"),
        (sending(GAPPED | {"entities": ["a\0b"]}), 422, "NUL"),
        (sending(*[GAPPED] * 10_001), 422, "at most 10000"),
        (sending(GAPPED, symbols_per_fact=0), 422, "symbols_per_fact"),
        (sending(GAPPED, symbols_per_fact=10**6), 422, "symbols_per_fact"),
        (sending(*[GAPPED] * 2000, symbols_per_fact=10_000), 413, "symbols"),
        (sending(GAPPED, codebook="morse"), 422, "morse"),
        (sending(GAPPED, id="a/b"), 422, "id"),
        (sending(GAPPED, learn=True, symbols_per_fact=9), 422, "never verified"),
        (("channel_proxy", "SetChannel", {"loss": 1.5}), 422, "loss"),
        (("channel_proxy", "SetChannel", {"fading": "rician"}), 422, "rayleigh"),
        (("receiver", "GetMessage", {"id": "never-sent"}), 404, "never-sent"),
        (("receiver", "ListFacts", {"after": "yesterday"}), 422, "after"),
        (("receiver", "Complete", {"queries": [GAPPED | {"relation": "krew"}]}), 422, "krew"),
        (("receiver", "Complete", {"queries": [GAPPED], "top_k": 0}), 422, "top_k"),
        (("receiver", "Reconstruct", {"pairs": [["a", "b", "c"]]}), 422, "pairs.0"),
        (("kb_sync", "ApplyDelta", {"add": [GAPPED]}), 422, "gap"),
    ],
)
def test_both_faces_refuse_alike(by_rest, by_grpc, call, status, cause):
    answer = by_rest(*call)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]
    with pytest.raises(grpc.RpcError) as refusal:
        by_grpc(*call)
    assert refusal.value.code() == CODES[status]
    assert refusal.value.details() == answer.json()["detail"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{", "not JSON"),
        (b"\xff\xfe\xfd", "not JSON"),
        (b"", "required"),
        (b"[" * 100_000, "not JSON"),
        (b'{"fakts": []}', "fakts"),
        (json.dumps({"facts": [GAPPED | {"relation": "\ud800"}]}).encode(), "relation"),
    ],
)
def test_a_body_that_is_not_a_request_is_refused_with_the_cause(rest, content, cause):
    headers = {"Content-Type": "application/json"}
    answer = rest("transmitter").post("/v1/messages", content=content, headers=headers)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def assert_same_fields(model, descriptor):
    assert set(model.model_fields) == set(descriptor.fields_by_name), descriptor.name
    for field in descriptor.fields:
        declared = model.model_fields[field.name]
        if not (declared.is_required() or field.is_repeated or field.has_presence):
            assert declared.default == field.default_value, f"{field.full_name} must be optional"
        for inner in typing.get_args(declared.annotation):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                assert_same_fields(inner, field.message_type)


@pytest.mark.parametrize("name", CONTRACTS)
def test_proto_describes_every_operation_field_for_field(name, tmp_path):
    async def build():
        module = importlib.import_module(f"{name}.service")
        settings = typing.get_type_hints(module.build)["settings"]
        return module.build(settings(home=tmp_path))

    service, methods = asyncio.run(build()), describe(name).methods_by_name
    assert {op.rpc for op in service.operations} | set(service.streams) == set(methods)
    for operation in service.operations:
        assert_same_fields(operation.request or BaseModel, methods[operation.rpc].input_type)
        assert_same_fields(operation.answer, methods[operation.rpc].output_type)
