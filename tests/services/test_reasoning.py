"""How the receiver's threads share the knowledge base."""

import asyncio
import threading
from functools import partial

from receiver.reasoning import Reasoning
from receiver.worker import Worker
from semwire.api.reconstruction import ReconstructRequest
from semwire.facts import Fact
from semwire.groups import reconstructor
from semwire.home import Home
from semwire.knowledge.delta import Delta

KINDS = ("prior", "profile", "groups")


def test_an_update_does_not_wait_for_a_reconstruction(tmp_path, monkeypatch):
    searching, may_finish = threading.Event(), threading.Event()
    solve = reconstructor.solve_parsimonious

    def slowly(*arguments):
        searching.set()
        may_finish.wait(60)
        return solve(*arguments)

    async def update_meanwhile(log):
        reasoning, snapshot = Reasoning(), log.since(None, KINDS)
        await reasoning.apply(snapshot)
        monkeypatch.setattr(reconstructor, "solve_parsimonious", slowly)
        request = ReconstructRequest(pairs=[("a", "b")], learned=False)
        groups = asyncio.create_task(reasoning.reconstruct(request))
        assert await asyncio.to_thread(searching.wait, 60)

        log.append(Delta.of([Fact("near", ("a", "b"))]))
        await reasoning.apply(log.since(snapshot.version, KINDS))
        assert await reasoning.with_prior(lambda reasoner: len(reasoner.replica.knowledge)) == 1
        assert not groups.done()
        may_finish.set()
        assert (await groups).hyperedges

    with Home(tmp_path).log() as log:
        asyncio.run(update_meanwhile(log))


def test_urgent_jobs_go_first_and_cancelled_ones_are_never_done():
    async def queue_behind_a_long_job():
        worker, gate, done = Worker("test"), threading.Event(), []
        worker.submit(gate.wait, urgent=True)
        last = worker.submit(lambda: done.append("ordinary"))
        worker.submit(lambda: done.append("cancelled"), urgent=True).cancel()
        for name in ("first", "second"):
            worker.submit(partial(done.append, name), urgent=True)
        await asyncio.sleep(0)
        gate.set()
        await last
        return done

    assert asyncio.run(queue_behind_a_long_job()) == ["first", "second", "ordinary"]
