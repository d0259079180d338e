"""How long after a delta is submitted every replica's completion reflects it."""

import secrets
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from benchmarks.production.node import Node, client_of
from semwire.client import Client
from semwire.facts import Fact


class Milliseconds(NamedTuple):
    p50: float
    p99: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Milliseconds":
        return cls(*(np.percentile(seconds, [50, 99]) * 1000).round(1).tolist())


def at_replicas(home: Path, facts: Sequence[Fact], replicas: int, deltas: int) -> Milliseconds:
    with ExitStack() as stack:
        kb_sync = stack.enter_context(Node("kb_sync", home))
        nodes = [Node("receiver", home, kb_sync=kb_sync.grpc) for _ in range(replicas)]
        clients = [
            stack.enter_context(client_of(kb_sync, stack.enter_context(node).ready()))
            for node in nodes
        ]
        return time_deltas(clients, facts, deltas)


def time_deltas(clients: Sequence[Client], facts: Sequence[Fact], deltas: int) -> Milliseconds:
    """Each delta is a stored fact with a new first name, so only it can answer its query."""
    rng, seconds = Random(0), []
    templates = [fact for fact in facts if len(fact.entities) > 1]
    for _ in range(deltas):
        relation, entities = rng.choice(templates)
        fact = Fact(relation, (secrets.token_hex(8), *entities[1:]))
        query = Fact(relation, (*fact.entities[:-1], None))
        started = time.perf_counter()
        clients[0].apply_delta([fact])
        for client in clients:
            while not client.complete([query], top_k=1).results[0].candidates[0].known:
                if time.perf_counter() - started > client.timeout:
                    raise TimeoutError(f"{fact} never reached a replica")
        seconds.append(time.perf_counter() - started)
    return Milliseconds.of(seconds)
