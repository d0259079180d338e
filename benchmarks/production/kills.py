"""SIGKILL kb_sync at random moments while it takes deltas, and count what it had promised."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.production.node import Node, client_of
from semwire.errors import UnavailableError
from semwire.facts import Fact
from semwire.home import Home

WRITERS = 4


class Losses(NamedTuple):
    kills: int
    acknowledged: int
    lost: int  # Acknowledged, and then missing in whole or in part.
    doubled: int  # Applied again by the retry that follows a kill.


def kill_repeatedly(home: Path, kills: int, seed: int = 0) -> Losses:
    rng = Random(seed)
    acknowledged: list[str] = []
    unanswered = [f"{writer}.0" for writer in range(WRITERS)]

    def write(first: str) -> str:
        """Apply deltas until one fails, and return its id for a retry."""
        writer, number = first.split(".")
        with client_of(node) as client:
            for id in (f"{writer}.{n}" for n in itertools.count(int(number))):
                try:
                    client.apply_delta(_facts_of(id), id=id)
                except UnavailableError:
                    break
                acknowledged.append(id)
        return id

    node = Node("kb_sync", home)
    for _ in range(kills):
        with ThreadPoolExecutor(WRITERS) as pool, node:
            node.ready()
            writing = pool.map(write, unanswered)
            time.sleep(rng.uniform(0.05, 0.5))
        unanswered = list(writing)

    with Home(home).log() as log:
        knowledge = log.load()
    counts = [[knowledge.count(fact) for fact in _facts_of(id)] for id in acknowledged]
    lost, doubled = sum(min(c) < 1 for c in counts), sum(max(c) > 1 for c in counts)
    return Losses(kills, len(acknowledged), lost, doubled)


def _facts_of(id: str) -> list[Fact]:
    return [Fact("written", (id, part)) for part in ("first", "second", "third")]
