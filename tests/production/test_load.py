import asyncio
import json
from random import Random
from unittest.mock import AsyncMock

from click.testing import CliRunner

from semwire.api.messages import ArrivedFact, Message
from semwire.cli import main
from semwire.facts import Fact
from semwire.load.jobs import Jobs


def load(stack, *options):
    result = CliRunner().invoke(main, ["load", "--home", str(stack.home.path), *options])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in options else result.stdout


def test_a_fixed_rate_drives_every_job_through_both_faces_and_leaves_no_facts(stack, client):
    before = client.knowledge()
    mix = "--mix=send,complete,reconstruct,delta"
    report = load(stack, "--seconds=2", "--rate=20", "--clients=3", "--batch=2", mix, "--json")
    assert len(report["jobs"]) == 8
    assert report["total"]["answered"] + report["missed"] in (40, 41)
    assert 0 < report["total"]["p50_ms"] <= report["total"]["p99_ms"]
    after = client.knowledge()
    assert after.version != before.version and after.facts == before.facts


def test_overload_is_refused_and_the_services_live_on(stack):
    report = load(stack, "--seconds=1", "--clients=64", "--mix=complete", "--json")
    assert all(job["refused"] and job["answered"] for job in report["jobs"].values())
    assert "send grpc" in load(stack, "--seconds=1", "--clients=1", "--mix=send", "--via=grpc")


def test_a_verified_fact_that_was_not_sent_is_counted_as_wrong():
    plain = {"roles": [], "confidence": 1, "lost": False, "unknown": [], "inferred": []}
    arrived = [ArrivedFact(relation="r", entities=[name], **plain) for name in "ab"]
    caller = AsyncMock()
    caller.call.return_value = Message(id="m", status="verified", facts=arrived)
    assert asyncio.run(Jobs([Fact("r", ("a",))], 2, Random(0)).send(caller)) == 1


def test_an_unknown_kind_of_call_is_named():
    result = CliRunner().invoke(main, ["load", "--mix", "sned=1"])
    assert result.exit_code == 2 and "'sned' is none of send" in result.output
