"""How many facts a second kb_sync makes durable, when they come in batches."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

import httpx
from pydantic_core import to_json

from benchmarks.production.node import TOKEN, Node, client_of
from semwire.facts import Fact


def renamed_copies(facts: Sequence[Fact]) -> Iterator[Fact]:
    """The facts over and over, each time with entities of their own."""
    for copy in count(1):
        for relation, entities in facts:
            yield Fact(relation, tuple(f"{name} #{copy}" for name in entities))


def facts_per_second(home: Path, facts: Sequence[Fact], batches: int, batch: int) -> float:
    """Two REST clients post ready-made JSON. The clock stops when kb_sync's digest has it all."""
    fresh = (fact._asdict() for fact in renamed_copies(facts))
    bodies = [to_json({"add": list(islice(fresh, batch))}) for _ in range(batches)]
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    with (
        Node("kb_sync", home) as node,
        client_of(node.ready()) as client,
        httpx.Client(base_url=node.http, headers=headers, trust_env=False, timeout=60) as rest,
        ThreadPoolExecutor(2) as pool,
    ):
        before, started = client.knowledge().facts or 0, time.perf_counter()
        for answer in pool.map(lambda body: rest.post("/v1/deltas", content=body), bodies):
            answer.raise_for_status()
        return ((client.knowledge().facts or 0) - before) / (time.perf_counter() - started)
