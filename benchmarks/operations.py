"""Time each operation through REST, through gRPC's own stubs and through the Python client.

    python benchmarks/operations.py HOME FACTS

HOME is a fitted home, which is copied and left as it is. FACTS is a file of facts that it has not
seen. One caller makes one call at a time, on loopback. REST and gRPC requests are encoded ahead,
and their answers parsed. The client's time includes building its typed models.
"""

import argparse
import itertools
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import grpc
import httpx
from google.protobuf.message_factory import GetMessageClass
from pydantic import BaseModel

from semwire.api.completion import CompleteRequest, CompleteResponse
from semwire.api.facts import FactBody
from semwire.api.knowledge import DeltaRequest, DeltaResponse
from semwire.api.messages import Message, MessageRequest, SendRequest, SendResponse
from semwire.api.reconstruction import ReconstructRequest, ReconstructResponse
from semwire.channel.settings import ChannelSettings
from semwire.cli.display import print_table
from semwire.client import Client
from semwire.facts import Fact
from semwire.files import read_facts
from semwire.home import Home
from semwire.serving.contract import ServiceName, describe_method
from semwire.serving.protobuf import to_message
from semwire.stack import Stack


class Operation(NamedTuple):
    service: ServiceName
    rpc: str
    route: str
    answer: type[BaseModel]


SEND = Operation("transmitter", "Send", "POST /v1/messages", SendResponse)
GET = Operation("receiver", "GetMessage", "GET /v1/messages/read-me", Message)
COMPLETE = Operation("receiver", "Complete", "POST /v1/complete", CompleteResponse)
RECONSTRUCT = Operation("receiver", "Reconstruct", "POST /v1/reconstruct", ReconstructResponse)
DELTA = Operation("kb_sync", "ApplyDelta", "POST /v1/deltas", DeltaResponse)


class Case(NamedTuple):
    title: str
    operation: Operation
    items: int
    request: Callable[[int], BaseModel]  # Makes a new request of that many items.


def cases(facts: Iterator[Fact]) -> list[Case]:
    def bodies(count: int) -> list[FactBody]:
        return [FactBody.of(next(facts)) for _ in range(count)]

    def queries(count: int) -> CompleteRequest:
        gapped = bodies(count)
        for body in gapped:
            body.entities[random.randrange(len(body.entities))] = None
        return CompleteRequest(queries=[body.model_dump() for body in gapped])

    def pairs(count: int) -> ReconstructRequest:
        seen = (pair for fact in facts for pair in itertools.combinations(fact.entities, 2))
        return ReconstructRequest(pairs=list(itertools.islice(seen, count)))

    return [
        Case("send 1 fact", SEND, 1, lambda count: SendRequest(facts=bodies(count))),
        Case("send 64 facts", SEND, 64, lambda count: SendRequest(facts=bodies(count))),
        Case("read 64 facts", GET, 64, lambda _: MessageRequest(id="read-me")),
        Case("complete 1 query", COMPLETE, 1, queries),
        Case("complete 256 queries", COMPLETE, 256, queries),
        Case("reconstruct 100 pairs", RECONSTRUCT, 100, pairs),
        Case("add 1 fact", DELTA, 1, lambda count: DeltaRequest(add=bodies(count))),
    ]


class Faces:
    """Each method prepares a call, and returns the function that makes it."""

    def __init__(self, stack: Stack, closing: ExitStack) -> None:
        self._endpoints = stack.endpoints
        self._token = {"authorization": f"Bearer {self._endpoints.token}"}
        headers = self._token | {"content-type": "application/json"}
        self._http = closing.enter_context(
            httpx.Client(headers=headers, trust_env=False, timeout=60)
        )
        self._channels = {
            name: closing.enter_context(grpc.insecure_channel(self._endpoints[name].grpc))
            for name in stack.processes
        }
        self.client = closing.enter_context(Client(settings=stack.settings))

    def by_rest(self, operation: Operation, request: BaseModel) -> Callable[[], object]:
        method, path = operation.route.split()
        url = self._endpoints[operation.service].http + path
        content = request.model_dump_json() if method == "POST" else None
        return lambda: self._http.request(method, url, content=content).raise_for_status().json()

    def by_grpc(self, operation: Operation, request: BaseModel) -> Callable[[], object]:
        method = describe_method(operation.service, operation.rpc)
        call = self._channels[operation.service].unary_unary(
            f"/{method.containing_service.full_name}/{method.name}",
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        payload = to_message(request, method.input_type).SerializeToString()
        return partial(call, payload, metadata=tuple(self._token.items()))

    def by_client(self, operation: Operation, request: BaseModel) -> Callable[[], object]:
        service, rpc, _, answer = operation
        return partial(self.client.call, service, rpc, request, answer)


def measure(case: Case, faces: Faces, seconds: float) -> list[str]:
    """The faces take turns, so that they meet the same caches. Each gives its median and rate."""
    times = {face: [] for face in (faces.by_rest, faces.by_grpc, faces.by_client)}
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        for face, taken in times.items():
            call = face(case.operation, case.request(case.items))
            started = time.perf_counter()
            answer = call()
            taken.append(time.perf_counter() - started)
            status = (
                answer.get("status")
                if isinstance(answer, dict)
                else getattr(answer, "status", None)
            )
            if status == "unverified":
                raise SystemExit(f"{case.title}: a message arrived unverified")
    return [
        cell
        for taken in times.values()
        for cell in (
            f"{1000 * statistics.median(taken):.1f}",
            f"{case.items / statistics.mean(taken):,.0f}",
        )
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("home", type=Path)
    parser.add_argument("facts", type=Path)
    parser.add_argument("--snr", type=float, default=0)
    parser.add_argument("--seconds", type=float, default=6, help="for each row")
    parser.add_argument("--only", default="", help="the rows whose titles hold this word")
    arguments = parser.parse_args()
    random.seed(0)
    with ExitStack() as closing:
        scratch = closing.enter_context(tempfile.TemporaryDirectory())
        home = Home(shutil.copytree(arguments.home, Path(scratch, "home")))
        with home.log(create=False) as log:
            relations = log.load().relations
        facts = [fact for fact in read_facts(arguments.facts).facts if fact.signature in relations]
        random.shuffle(facts)
        stack = closing.enter_context(Stack(home, any_ports=True))
        stack.wait_until_ready()
        faces = Faces(stack, closing)
        faces.client.set_channel(ChannelSettings(snr_db=arguments.snr, seed=0))
        faces.client.send(facts[-128:-64])
        sent = faces.client.send(facts[-64:], id="read-me")
        rows = [
            [case.title, *measure(case, faces, arguments.seconds)]
            for case in cases(itertools.cycle(facts))
            if arguments.only in case.title
        ]
    columns = [
        f"{face} {unit}" for face in ("REST", "gRPC", "client") for unit in ("ms", "items/s")
    ]
    print_table(["operation", *columns], rows)
    print(f"\nOne message of 64 facts at {arguments.snr:g} dB: {sent}")


if __name__ == "__main__":
    main()
