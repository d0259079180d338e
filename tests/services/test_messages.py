"""Messages through all four services."""

import asyncio
import itertools
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from semwire.api.messages import FactQuery
from semwire.channel.settings import ChannelSettings
from semwire.client import AsyncClient
from semwire.errors import ConflictError, InvalidInputError, NotFoundError
from semwire.facts import Fact

APOLLO_11 = Fact("crew", ("Apollo 11", "Neil Armstrong", "Buzz Aldrin", None))


def fresh(prefix="name"):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def delivered(client, facts, **options):
    return client.message(client.send(facts, **options).id)


@pytest.mark.parametrize(
    "channel",
    [
        ChannelSettings(),
        ChannelSettings(snr_db=0, loss=0.3, seed=1),
        ChannelSettings(snr_db=5, fading="rayleigh", quantize_bits=2, seed=2),
    ],
)
def test_facts_arrive_as_sent_and_the_proxy_counts_what_the_transmitter_reports(
    client, flights, channel
):
    client.set_channel(channel)
    before = client.channel_stats()
    sent = client.send(flights[:70])
    message = client.message(sent.id)

    assert sent.status == message.status == "verified"
    assert [got.fact for got in message.facts] == flights[:70]
    assert message.facts[0].roles == ["carrier", "flight", "origin", "dest", "tailnum"]
    assert client.channel_stats().symbols - before.symbols == sent.channel_uses
    assert sent.embedding_bits == 32 * sent.channel_uses
    assert sent.wire_bytes > 10 * sent.channel_uses > sent.feedback_bytes > 0


def test_a_one_shot_message_takes_its_budget_and_is_never_verified(client, flights):
    sent = client.send(flights[:3], symbols_per_fact=100)
    assert (sent.status, sent.rounds, sent.channel_uses) == ("unverified", 1, 300)
    assert [got.fact for got in client.message(sent.id).facts] == flights[:3]


def test_a_round_too_long_for_one_burst_arrives_whole(client, flights):
    sent = client.send(flights[:10], symbols_per_fact=8000)
    assert [got.fact for got in client.message(sent.id).facts] == flights[:10]


def test_a_channel_that_drops_everything_ends_the_message_with_its_facts_lost(client, flights):
    client.set_channel(ChannelSettings(loss=1))
    message = delivered(client, flights[:2])
    assert message.status == "unverified"
    assert [got.lost for got in message.facts] == [True, True]


def test_a_gap_is_filled_and_marked_unless_the_sender_says_otherwise(client):
    (filled,) = delivered(client, [APOLLO_11]).facts
    assert (filled.entities[3], filled.inferred) == ("Michael Collins", [3])
    assert filled.decoded == APOLLO_11

    (left,) = delivered(client, [APOLLO_11], fill=False).facts
    assert (left.fact, left.inferred, left.probability) == (APOLLO_11, [], None)


def test_pairs_arrive_as_groups(client, flights):
    pairs = list(itertools.combinations(flights[0].entities, 2))
    message = client.message(client.send_pairs(pairs).id)
    assert [set(group.entities) for group in message.hyperedges] == [set(flights[0].entities)]


def test_sending_teaches_the_knowledge_base_nothing_unless_asked(client):
    whole, gapped = Fact("crew", (fresh(), "A", "B", "C")), APOLLO_11
    before = client.knowledge()
    client.send([whole])
    assert client.knowledge() == before

    client.send([whole, gapped], learn=True)
    assert client.knowledge().facts == before.facts + 1
    query = Fact("crew", (*whole.entities[:3], None))
    (best,) = client.complete([query], top_k=1).results[0].candidates
    assert best.known and best.entities[3] == "C"


def test_an_unverified_message_is_not_learned(client, flights):
    before = client.knowledge()
    client.set_channel(ChannelSettings(snr_db=-60, seed=0))
    assert client.send(flights[:1], learn=True).status == "unverified"
    assert client.knowledge() == before


def test_retries_with_one_id_cross_the_channel_once(client, flights):
    message_id, before = fresh(), client.channel_stats()
    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(lambda _: client.send(flights[:5], id=message_id), range(4)))
    assert sorted(answer.repeated for answer in answers) == [False, True, True, True]
    assert client.channel_stats().symbols - before.symbols == answers[0].channel_uses
    with pytest.raises(ConflictError, match=message_id):
        client.send(flights[5:10], id=message_id)


def test_a_retry_of_an_unverified_message_replaces_it_in_its_place(client, flights):
    prefix = fresh()
    client.set_channel(ChannelSettings(snr_db=-60, seed=0))
    assert client.send(flights[:2], id=f"{prefix}.1").status == "unverified"
    client.set_channel(ChannelSettings())
    client.send(flights[2:4], id=f"{prefix}.2")
    assert client.send(flights[:2], id=f"{prefix}.1").status == "verified"
    assert [got.fact for got in client.received(message_prefix=prefix)] == flights[:4]


def test_received_facts_are_paged_by_relation_and_entity(client):
    hub = fresh()
    facts = [Fact(relation, (hub, str(n))) for n in range(3) for relation in ("near", "far")]
    sent = client.send(facts)
    first = client.list_facts(FactQuery(relation="near", entity=hub, limit=2))
    last = client.list_facts(FactQuery(relation="near", entity=hub, limit=2, after=first.next))

    assert [got.fact for got in first.facts + last.facts] == facts[::2]
    assert [(got.message_id, got.index) for got in last.facts] == [(sent.id, 4)]
    assert last.next is None


def test_the_stream_of_arrivals_resumes_where_a_reader_left_off(client, flights):
    start = delivered(client, flights[:1]).arrival
    missed = client.send(flights[1:2])
    arrivals = client.arrivals(after=start)
    assert next(arrivals).id == missed.id
    live = client.send(flights[2:3])
    assert next(arrivals) == client.message(live.id)
    arrivals.close()


def test_the_async_client_does_what_the_blocking_one_does(stack, client, flights):
    async def use():
        async with AsyncClient(stack.home.path) as other:
            first, second = await asyncio.gather(other.send(flights[:2]), other.send(flights[2:4]))
            listed = [got.fact async for got in other.received(message_prefix=second.id)]
            message = await other.message(first.id)
            arrived = await anext(other.arrivals(after=message.arrival - 1))
            await other.wait_for((await other.knowledge()).version)
            with pytest.raises(NotFoundError):
                await other.message("never-sent")
            return listed, arrived, message, await other.complete([APOLLO_11])

    listed, arrived, message, completed = asyncio.run(use())
    assert listed == flights[2:4]
    assert arrived == message == client.message(message.id)
    assert completed == client.complete([APOLLO_11])


def test_the_client_says_which_fact_is_at_fault(client):
    with pytest.raises(InvalidInputError, match=r"facts\.1\.relation: the relation name is empty"):
        client.send([APOLLO_11, Fact("", ("x",))])
