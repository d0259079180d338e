"""What a receiver costs on a large knowledge base."""

import time
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.production.ingestion import renamed_copies
from benchmarks.production.node import Node, client_of, megabytes
from benchmarks.production.propagation import Milliseconds, time_deltas
from semwire.facts import Fact
from semwire.home import Home
from semwire.knowledge.delta import Delta
from semwire.load.jobs import sample_of

_BATCH = 100_000


class Costs(NamedTuple):
    facts: int
    start_seconds: float
    peak_megabytes: float
    kb_sync_megabytes: float
    query_ms: Milliseconds
    delta_to_answer_ms: Milliseconds


def grow(home: Path, size: int) -> None:
    """Add renamed copies of the home's facts, until it holds `size`."""
    with Home(home).log() as log:
        facts = list(log.load())
        copies = islice(renamed_copies(facts), max(size - len(facts), 0))
        while batch := list(islice(copies, _BATCH)):
            log.append(Delta.of(batch))


def costs(home: Path, queries: int) -> Costs:
    """Each query blanks one slot of a stored fact, and asks for ten candidates over gRPC."""
    rng = Random(0)
    with Home(home).log() as log:
        facts = sample_of(log.load(), rng)
    with Node("kb_sync", home) as kb_sync:
        kb_sync.ready()
        started = time.perf_counter()
        with (
            Node("receiver", home, kb_sync=kb_sync.grpc) as receiver,
            client_of(kb_sync, receiver.ready()) as client,
        ):
            start_seconds = time.perf_counter() - started
            size = client.knowledge("receiver").facts or 0
            seconds = []
            for relation, entities in rng.choices(facts, k=queries):
                gap = rng.randrange(len(entities))
                started = time.perf_counter()
                client.complete([Fact(relation, (*entities[:gap], None, *entities[gap + 1 :]))])
                seconds.append(time.perf_counter() - started)
            deltas = time_deltas([client], facts, queries)
            peaks = (round(megabytes(node.process.pid, peak=True)) for node in (receiver, kb_sync))
            return Costs(size, round(start_seconds, 1), *peaks, Milliseconds.of(seconds), deltas)
