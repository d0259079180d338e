"""kb_sync as a real process, with real followers."""

import asyncio
import contextlib
import json
import resource
import shutil
import signal
import sqlite3

import httpx
import pytest
from click.testing import CliRunner
from pydantic import SecretStr

from benchmarks.production.kills import kill_repeatedly
from benchmarks.production.node import TOKEN, Node, client_of, settings_for
from kb_sync import keeper
from semwire.api.knowledge import DeltaRequest, DeltaResponse
from semwire.cli import main
from semwire.errors import UnauthorizedError, UnavailableError
from semwire.facts import Fact, Relation
from semwire.home import Home
from semwire.knowledge.compaction import versions_since_snapshot
from semwire.knowledge.delta import Delta
from semwire.knowledge.replica import Replica
from semwire.serving.background import in_background
from semwire.serving.peer import Peer
from semwire.sync import follower as following_module
from semwire.sync.follower import Follower

OUT = Fact("flight", ("EWR", "IAH"))
BACK = Fact("flight", ("IAH", "EWR"))


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Node("kb_sync", tmp_path_factory.mktemp("kb_sync") / "home") as node:
        yield node.ready()


@pytest.fixture
def client(node):
    with client_of(node) as client:
        yield client


@pytest.fixture
def log(node):
    with Home(node.settings["home"]).log() as log:
        yield log


@contextlib.asynccontextmanager
async def following(node, *, token=TOKEN, then=lambda update: None, **options):
    replica = Replica()

    async def apply(update):
        replica.apply(update)
        then(update)

    settings = settings_for(kb_sync=node.grpc).model_copy(update={"token": SecretStr(token)})
    async with Peer("kb_sync", settings) as peer:
        follower = Follower(peer, apply, **options)
        async with in_background(follower.run()):
            await follower.started()
            yield follower, replica


def test_both_faces_apply_a_delta_once_and_agree(node, client, log):
    body = {
        "add": [{"relation": "crew", "entities": ["A11", "Collins"]}] * 2,
        "roles": [{"relation": "crew", "names": ["mission", "pilot"]}],
        "aliases": [{"alias": "Mike", "name": "Collins"}],
        "id": "both faces",
    }
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx.Client(base_url=node.http, headers=headers, trust_env=False) as rest:
        first = rest.post("/v1/deltas", json=body).json()
        retry = client.call("kb_sync", "ApplyDelta", DeltaRequest(**body), DeltaResponse)
        assert first == retry.model_dump()
        assert rest.get("/v1/kb").json() == client.knowledge().model_dump()
        assert rest.post("/v1/deltas", json={"id": "both faces"}).status_code == 409
        gap = {"add": [{"relation": "crew", "entities": ["A11", None]}]}
        assert rest.post("/v1/deltas", json=gap).status_code == 422
    knowledge = log.load()
    assert knowledge.count(Fact("crew", ("A11", "Collins"))) == 2
    assert knowledge.roles[Relation("crew", 2)] == ("mission", "pilot")
    assert knowledge.aliases["Mike"] == "Collins"


def test_followers_get_what_another_process_wrote_and_only_what_they_asked_for(node, client, log):
    large = bytes(range(256)) * 20_000  # More than one gRPC message may hold.

    async def scenario():
        async with (
            following(node) as (follower, replica),
            following(node, facts=False, models=["profile"]) as (light_follower, light),
        ):
            log.append(Delta.of([OUT]))
            version = str(log.publish({"prior": large, "profile": b"shares"}))
            assert await follower.reached(version, 20) and await light_follower.reached(version, 20)
            assert replica.digest == client.knowledge().digest
            assert replica.models == {"prior": large, "profile": b"shares"}
            assert (len(light.knowledge), light.models) == (0, {"profile": b"shares"})
            assert "IAH" in light.knowledge.entities and OUT.signature in light.knowledge.relations
            assert not await follower.reached("0.1.0", 0.01)

    asyncio.run(scenario())


def test_an_update_that_failed_halfway_is_not_applied_twice(node, client):
    failures = [RuntimeError("after the facts were applied")]

    def fail_once(update):
        if not update.reset and failures:
            raise failures.pop()

    async def scenario():
        async with following(node, then=fail_once) as (follower, replica):
            assert await follower.reached(client.apply_delta([OUT]).version, 20)
            assert (failures, replica.digest) == ([], client.knowledge().digest)

    asyncio.run(scenario())


def test_a_follower_with_the_wrong_token_says_so_instead_of_waiting(node):
    async def scenario():
        async with following(node, token="wrong"):
            pass

    with pytest.raises(UnauthorizedError):
        asyncio.run(scenario())


def test_a_follower_gives_up_on_a_stalled_kb_sync_and_comes_back(node, log, monkeypatch):
    async def scenario():
        async with following(node) as (follower, _):
            with monkeypatch.context() as patch:
                patch.setattr(following_module, "SILENCE_SECONDS", 0.3)
                assert await follower.reached(str(log.append(Delta.of([OUT]))), 20)
                node.process.send_signal(signal.SIGSTOP)
                try:
                    while follower.connected:
                        await asyncio.sleep(0.02)
                    with client_of(node, timeout=0.2) as caller, pytest.raises(UnavailableError):
                        caller.knowledge()
                finally:
                    node.process.send_signal(signal.SIGCONT)
            assert await follower.reached(str(log.append(Delta.of([OUT]))), 5)

    asyncio.run(scenario())


def test_a_full_disk_refuses_deltas_and_loses_none(node, client):
    client.apply_delta([OUT])
    before = client.knowledge()
    limits = resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(UnavailableError, match="disk"):
            client.apply_delta([BACK], id="no room")
        assert client.knowledge() == before
    finally:
        resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, limits)
    client.apply_delta([BACK], id="no room")
    assert client.knowledge().facts == before.facts + 1


def test_a_far_site_converges_over_grpc(node, client, tmp_path):
    def kb(*words):
        arguments = ["kb", *words, "--home", str(tmp_path), "--json"]
        result = CliRunner(env={"SEMWIRE_PEER_TOKEN": TOKEN}).invoke(main, arguments)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    with Home(tmp_path).log() as ship:  # A delta of several chunks.
        ship.append(Delta.of(Fact("sounding", (f"{n:0999}",)) for n in range(2000)))
    client.apply_delta([Fact("port", ("Kiel",))])
    assert kb("sync", node.grpc)["sent"] == 1
    assert kb("status")["digest"] == client.knowledge().digest
    assert kb("sync", node.grpc) == {"received": 0, "sent": 0}


def test_a_follower_outlives_kb_sync_and_notices_that_its_log_was_restored(tmp_path):
    with Home(tmp_path / "home").log() as log:
        log.append(Delta.of([OUT]))
    shutil.copytree(tmp_path / "home", tmp_path / "backup")
    with Home(tmp_path / "backup").log() as log:
        restored = log.append(Delta.of([Fact("flight", ("LGA", "ORD"))]))

    async def scenario(node):
        async with following(node) as (follower, replica):
            with client_of(node) as client:
                assert await follower.reached(client.apply_delta([BACK]).version, 20)
            node.kill()
            node.settings["home"] = tmp_path / "backup"
            node.start()
            await asyncio.to_thread(node.ready)
            assert await follower.reached(str(restored), 5)
            assert list(replica.knowledge) == [OUT, Fact("flight", ("LGA", "ORD"))]

    with Node("kb_sync", tmp_path / "home") as node:
        asyncio.run(scenario(node.ready()))


def test_no_acknowledged_delta_is_lost_or_doubled_by_sigkill(tmp_path):
    losses = kill_repeatedly(tmp_path, kills=3)
    assert losses.acknowledged and (losses.lost, losses.doubled) == (0, 0)


def test_kb_sync_refuses_to_start_on_a_newer_log(tmp_path, capfd):
    with Home(tmp_path).log():
        pass
    with contextlib.closing(sqlite3.connect(tmp_path / "knowledge.sqlite")) as database, database:
        database.execute("UPDATE formats SET version = 99")
    with Node("kb_sync", tmp_path) as node, pytest.raises(RuntimeError, match="status 1"):
        node.ready()
    complaint = capfd.readouterr().err
    assert "format 99" in complaint and "Traceback" not in complaint


def test_kb_sync_takes_snapshots_by_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(keeper, "VERSIONS_PER_SNAPSHOT", 3)
    monkeypatch.setattr(keeper, "UPKEEP_SECONDS", 0.01)

    async def scenario():
        running = keeper.Keeper(Home(tmp_path))
        async with running.running():
            for name in "abc":
                await running.apply(DeltaRequest(names=[name]))
            while versions_since_snapshot(running.log):
                await asyncio.sleep(0.01)
            update = running.log.since(None)
            assert (len(update.changes), list(running.log.load().entities)) == (1, list("abc"))

    asyncio.run(scenario())
