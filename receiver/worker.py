"""One thread that does jobs in turn, the urgent ones first."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import PriorityQueue
from typing import Any, NoReturn, TypeVar

Result = TypeVar("Result")


class Worker:
    def __init__(self, name: str) -> None:
        self._jobs: PriorityQueue[tuple[bool, int, Callable[[], Any], Future[Any]]] = (
            PriorityQueue()
        )
        self._tickets = itertools.count()
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def submit(self, job: Callable[[], Result], *, urgent: bool = False) -> asyncio.Future[Result]:
        """Queue a job. If its future is cancelled before its turn, it is never done."""
        outcome: Future[Result] = Future()
        self._jobs.put((not urgent, next(self._tickets), job, outcome))
        return asyncio.wrap_future(outcome)

    def _work(self) -> NoReturn:
        while True:
            _, _, job, outcome = self._jobs.get()
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(job())
                except Exception as error:
                    outcome.set_exception(error)
