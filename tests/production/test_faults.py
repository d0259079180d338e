"""Faults in the middle of a message, on the four real processes."""

import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from semwire.channel.settings import ChannelSettings
from semwire.client import Client
from semwire.errors import SemwireError, UnavailableError
from semwire.facts import Fact
from semwire.knowledge.delta import Delta
from semwire.link.profile import Profile
from semwire.serving.contract import CONTRACTS

RECONNECT_SECONDS = 5


@contextmanager
def stalled(stack, service):
    stack.processes[service].send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        stack.processes[service].send_signal(signal.SIGCONT)


@contextmanager
def in_mid_message(stack, client, facts, id):
    """Hold a message still after its first round, half of which is lost, and yield its future."""
    client.set_channel(ChannelSettings(snr_db=10, loss=0.5, seed=1))
    with ThreadPoolExecutor(1) as pool, ExitStack() as holding:
        with stalled(stack, "receiver"):
            sending = first_round_of(pool, client, facts, id)
            holding.enter_context(stalled(stack, "channel_proxy"))
        client.knowledge("receiver")
        assert not sending.done()
        yield sending


def first_round_of(pool, client, facts, id):
    """Start a message, and return its future once symbols have reached the proxy."""
    before = client.channel_stats().symbols
    sending = pool.submit(client.send, facts, id=id)
    while client.channel_stats().symbols == before and not sending.done():
        time.sleep(0.01)
    return sending


def once_reconnected(call):
    deadline = time.monotonic() + RECONNECT_SECONDS
    while time.monotonic() < deadline:
        try:
            return call()
        except UnavailableError:
            time.sleep(0.05)
    pytest.fail(f"still unavailable after {RECONNECT_SECONDS} s")


def assert_delivered(client, id, facts):
    message = client.message(id)
    assert (message.status, [fact.fact for fact in message.facts]) == ("verified", facts)


@pytest.mark.parametrize("service", CONTRACTS)
def test_sigkill_in_mid_message_loses_nothing_acknowledged(stack, client, flights, service):
    earlier, facts = flights[:4], flights[:8]
    client.send(earlier, id=f"before-{service}")
    promised = client.apply_delta([Fact("killed", (service,))]).version
    with in_mid_message(stack, client, facts, f"during-{service}") as sending:
        stack.processes[service].kill()
        stack.processes[service].wait()

    if service == "kb_sync":  # The link needs only the replicas.
        assert sending.result().status == "verified"
        assert client.complete([Fact("killed", (None,))]).results[0].candidates[0].known
    else:
        with pytest.raises(UnavailableError):
            sending.result()
    stack.start(service)
    stack.wait_until_ready()

    once_reconnected(lambda: client.send(facts, id=f"during-{service}"))
    once_reconnected(lambda: assert_delivered(client, f"during-{service}", facts))
    once_reconnected(client.channel)
    assert_delivered(client, f"before-{service}", earlier)
    assert len(list(client.received(message_prefix=f"during-{service}"))) == len(facts)
    assert once_reconnected(client.knowledge).version == promised
    client.wait_for(client.apply_delta(names=[f"after {service}"]).version)
    assert client.knowledge("receiver").digest == client.knowledge().digest


def test_models_swapped_in_mid_message_spoil_neither_it_nor_the_next(stack, client, flights):
    facts = flights[:8]
    with stack.home.log() as log, in_mid_message(stack, client, facts, "swapped") as sending:
        lopsided = Profile({facts[0].signature: [20.0] + [0.0] * len(facts[0].entities)})
        log.append(Delta.of(flights[4:]))
        version = log.publish({"prior": log.model("prior"), "profile": lopsided.to_bytes()})
        client.wait_for(str(version))
    assert sending.result().status == "verified"
    assert_delivered(client, "swapped", facts)

    client.set_channel(ChannelSettings(snr_db=10))
    assert_delivered(client, client.send(facts).id, facts)


def test_a_receiver_that_is_behind_catches_up_before_it_decodes(stack, client):
    facts = [Fact("brand new", (f"name {n}", f"other {n}")) for n in range(8)]
    with ThreadPoolExecutor(1) as pool, stalled(stack, "receiver"):
        for fact in facts:
            version = client.apply_delta([fact]).version
        while client.knowledge("transmitter").version != version:
            time.sleep(0.01)
        sending = first_round_of(pool, client, facts, "behind")
    assert sending.result().status == "verified"
    assert_delivered(client, "behind", facts)


@pytest.mark.parametrize("service", ["channel_proxy", "receiver"])
def test_a_stalled_peer_costs_the_caller_only_its_deadline(stack, client, flights, service):
    with (
        stalled(stack, service),
        Client(stack.home.path, timeout=0.3) as hurried,
        pytest.raises(UnavailableError, match="in time"),
    ):
        hurried.send(flights[:4], id=f"stalled-{service}")
    once_reconnected(lambda: client.send(flights[:4], id=f"stalled-{service}"))
    assert_delivered(client, f"stalled-{service}", flights[:4])


def test_a_receiver_with_a_full_disk_acknowledges_nothing(stack, client, flights):
    client.send(flights[:4], id="room")
    pid = stack.processes["receiver"].pid
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        with pytest.raises(SemwireError, match="disk"):
            client.send(flights[4:8], id="no-room")
        assert_delivered(client, "room", flights[:4])
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    assert not client.send(flights[4:8], id="no-room").repeated
    assert_delivered(client, "no-room", flights[4:8])


def test_only_verified_facts_without_inferred_slots_are_learned(stack, client, flights):
    whole, gapped, garbled = (Fact("learned", flight.entities) for flight in flights[:3])
    gapped = gapped._replace(entities=(*gapped.entities[:-1], None))
    client.wait_for(client.apply_delta([Fact("learned", flights[3].entities)]).version)
    before = client.knowledge().facts
    for _ in range(2):
        client.send([whole, gapped], id="lesson", learn=True)
    assert client.message("lesson").facts[1].inferred

    client.set_channel(ChannelSettings(snr_db=-40))
    assert client.send([garbled], learn=True).status == "unverified"
    with stack.home.log() as log:
        knowledge = log.load()
    assert (len(knowledge), knowledge.count(whole)) == (before + 1, 1)
