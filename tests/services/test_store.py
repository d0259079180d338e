import asyncio

import pytest

from receiver.inbox import Inbox
from receiver.store import MessageStore
from semwire.api.messages import ArrivedFact, FactQuery, Message
from semwire.errors import ConflictError, NotFoundError
from semwire.home import Home


@pytest.fixture
def store(tmp_path):
    opened = MessageStore(Home(tmp_path).database_url("messages"))
    yield opened
    opened.close()


def message(id, *names, status="verified", inferred=()):
    facts = [
        ArrivedFact(
            relation="seen",
            entities=[name],
            roles=[],
            confidence=1,
            lost=False,
            unknown=[],
            inferred=list(inferred),
        )
        for name in names
    ]
    return Message(id=id, status=status, facts=facts)


def listed(store, **query):
    return [fact.entities[0] for fact in store.page(FactQuery(**query)).facts]


def test_a_verified_message_is_final(store):
    assert store.put(message("m", "a"))
    stored = store.get("m")
    assert not store.put(message("m", "a"))
    assert not store.put(message("m", "garbled", status="unverified"))
    with pytest.raises(ConflictError):
        store.put(message("m", "b"))
    assert store.arrived_after(0, 10) == [stored]


def test_a_retry_whose_gap_is_filled_otherwise_is_the_same_message(store):
    store.put(message("m", "one guess", inferred=[0]))
    assert not store.put(message("m", "another guess", inferred=[0]))


def test_a_replaced_message_leaves_nothing_behind_and_arrives_anew(store):
    store.put(message("m", "garbled", "too", status="unverified"))
    store.put(message("n", "b"))
    store.put(message("m", "a"))
    assert listed(store) == ["a", "b"]
    assert listed(store, entity="garbled") == []
    assert [arrived.id for arrived in store.arrived_after(0, 10)] == ["n", "m"]


def test_filters_match_exactly(store):
    store.put(message("a_b", "seen"))
    store.put(message("A_b", "x"))
    store.put(message("aXb", "y", status="unverified"))
    assert listed(store, message_prefix="a_") == listed(store, entity="seen") == ["seen"]
    assert listed(store, relation="x") == []
    assert listed(store, verified_only=True) == ["seen", "x"]


def test_messages_expire_only_once_they_are_old(store):
    store.put(message("m", "a"))
    assert store.expire(seconds=3600) == 0
    assert store.expire(seconds=-1) == 1
    assert listed(store) == listed(store, entity="a") == []
    with pytest.raises(NotFoundError):
        store.get("m")


def test_an_open_inbox_expires_messages_by_itself(tmp_path):
    async def wait_for_expiry():
        inbox = Inbox(Home(tmp_path), retention_seconds=0.05)
        async with inbox.opened(), asyncio.timeout(30):
            assert await inbox.put(message("m", "a"))
            while (await inbox.list_facts(FactQuery())).facts:
                await asyncio.sleep(0.02)

    asyncio.run(wait_for_expiry())
