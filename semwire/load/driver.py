"""Runs jobs at a fixed concurrency or a fixed arrival rate, for a bounded time."""

import asyncio
import itertools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from random import Random

from semwire.client import AsyncClient
from semwire.errors import OverloadedError, SemwireError
from semwire.facts import Fact
from semwire.load.callers import Caller, RestCaller
from semwire.load.jobs import Jobs
from semwire.load.report import Report, Tally, report_of
from semwire.serving.settings import Settings


@dataclass(frozen=True)
class Plan:
    """Without a `rate`, each client calls again as soon as it has its answer.

    With one, calls fall due at even intervals, and a call's time runs from when it was due. So a
    slow service cannot hide its queue by holding up the clients.
    """

    seconds: float
    clients: int
    rate: float | None
    mix: Mapping[str, float]  # Weights, by `Jobs` method.
    faces: Sequence[str]
    batch: int
    timeout: float = 30
    seed: int = 0


async def run_load(plan: Plan, facts: Sequence[Fact], settings: Settings) -> Report:
    """Load the services that `settings` name, with calls made of some of their stored facts."""
    rng = Random(plan.seed)
    jobs = Jobs(facts, plan.batch, rng)
    tallies: dict[str, Tally] = defaultdict(Tally)
    async with AsyncExitStack() as stack:
        grpc = await stack.enter_async_context(AsyncClient(settings=settings, timeout=plan.timeout))
        await grpc.knowledge("receiver")  # A wrong address or token is told now, and once.
        rest = RestCaller(settings, plan.timeout)
        stack.push_async_callback(rest.close)
        stack.push_async_callback(_tidy_up, jobs, grpc)
        callers: dict[str, Caller] = {"grpc": grpc, "rest": rest}

        async def client() -> None:
            while time.monotonic() < end and (due := next(arrivals)) < end:
                await asyncio.sleep(due - time.monotonic())
                (kind,) = rng.choices(list(plan.mix), list(plan.mix.values()))
                face = rng.choice(plan.faces)
                await _count(getattr(jobs, kind), callers[face], due, tallies[f"{kind} {face}"])

        start = time.monotonic()
        end, arrivals = start + plan.seconds, _arrivals(start, plan.rate)
        await asyncio.gather(*(client() for _ in range(plan.clients)))
        seconds = max(time.monotonic() - start, plan.seconds)
    missed = math.ceil((end - next(arrivals)) * plan.rate) if plan.rate else 0
    return report_of(tallies, seconds, max(missed, 0))


def _arrivals(start: float, rate: float | None) -> Iterator[float]:
    return itertools.count(start, 1 / rate) if rate else iter(time.monotonic, None)


async def _count(
    job: Callable[[Caller], Awaitable[int]], caller: Caller, due: float, tally: Tally
) -> None:
    try:
        wrong_facts = await job(caller)
    except OverloadedError:
        tally.refused += 1
    except SemwireError as error:
        tally.errors[str(error)] += 1
    else:
        tally.wrong_facts += wrong_facts
        tally.latencies.append(time.monotonic() - due)


async def _tidy_up(jobs: Jobs, caller: Caller) -> None:
    """A service that the load has brought down must not cost the report as well."""
    try:
        await jobs.tidy_up(caller)
    except SemwireError as error:
        logging.getLogger(__name__).warning("the scratch facts are still stored: %s", error)
