"""Any order of the same deltas gives one knowledge base, whatever was compacted on the way."""

from collections import Counter
from contextlib import ExitStack, closing
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.knowledge.compaction import prune_history, take_snapshot
from semwire.knowledge.delta import Delta
from semwire.knowledge.exchange import converge
from semwire.knowledge.history import History, Span, Stamp
from semwire.knowledge.log import Log
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.replica import Replica

FACTS = [Fact("r", ("a", "b")), Fact("r", ("b", "a")), Fact("r", ("c",)), Fact("s", ("a", "d"))]
facts = st.sampled_from(FACTS)
deltas = st.builds(
    Delta,
    add=st.dictionaries(facts, st.integers(1, 3), max_size=3),
    remove=st.frozensets(facts, max_size=2),
    names=st.frozensets(st.sampled_from("axy"), max_size=1),
    roles=st.dictionaries(st.just(Relation("r", 1)), st.tuples(st.sampled_from("pq"))),
    aliases=st.dictionaries(st.just("alias"), st.sampled_from("az")),
)


def memory_log(origin=None):
    return closing(Log("sqlite://", origin))


def packed(delta):
    return PackedDelta.of(delta).to_bytes()


def counts_by_definition(deltas_in_order):
    counts = Counter()
    for delta in deltas_in_order:
        for fact in delta.remove:
            counts[fact] = 0
        counts.update(delta.add)
    return [counts[fact] for fact in FACTS]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(deltas, min_size=2, max_size=7), st.data())
def test_any_order_of_the_same_deltas_gives_the_same_digest(in_order, data):
    stamped = [
        (Stamp(at // 2, f"site {at % 2}", f"delta {at}", delta.fingerprint), packed(delta))
        for at, delta in enumerate(in_order)
    ]
    with memory_log() as straight, memory_log() as shuffled:
        for delta in in_order:
            straight.append(delta)
        follower = Replica()
        for stamp, blob in data.draw(st.permutations(stamped + stamped[:2])):
            History(shuffled).merge({stamp: blob})
            if data.draw(st.booleans()):
                take_snapshot(shuffled, shuffled.replica(), entries_kept=1)
                prune_history(shuffled)
            follower.apply(shuffled.since(follower.version))
            assert follower.digest == shuffled.replica().digest

        assert follower.digest == straight.replica().digest
        assert list(map(follower.knowledge.count, FACTS)) == counts_by_definition(in_order)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(deltas, min_size=3, max_size=4), st.data())
def test_three_sites_converge_though_some_were_given_the_same_delta(pool, data):
    with ExitStack() as stack:
        logs = [stack.enter_context(memory_log(origin)) for origin in "abc"]
        for _ in range(12):
            log, other, _ = data.draw(st.permutations(logs))
            step = data.draw(st.sampled_from(["append", "append", "prune", "converge"]))
            if step == "append":
                at = data.draw(st.integers(0, len(pool) - 1))
                log.append(pool[at], id=f"delta {at}")
            elif step == "prune":
                prune_history(log)
            else:
                converge(History(log), History(other))
        for other in (logs[1], logs[2], logs[1]):
            converge(History(logs[0]), History(other))

        assert len({log.replica().digest for log in logs}) == 1
        agreed = [pool[int(stamp.id[-1])] for stamp in History(logs[0]).stamps([Span()])]
        assert list(map(logs[2].load().count, FACTS)) == counts_by_definition(agreed)


def test_sites_exchange_only_what_differs():
    with memory_log("north") as north, memory_log("south") as south:
        for n in range(600):
            north.append(Delta.of([Fact("shared", (str(n),))]))
        assert converge(History(north), History(south)) == (0, 600)
        north.append(Delta(remove={Fact("shared", ("7",))}))
        south.append(Delta.of(FACTS))
        south.append(Delta.of(names=["x"]))

        there = Mock(wraps=History(south))
        assert converge(History(north), there) == (2, 1)
        assert len(History(south).stamps(*there.stamps.call_args.args)) < 40
        assert north.replica().digest == south.replica().digest

        there.reset_mock()
        assert converge(History(north), there) == (0, 0)
        assert len(there.mock_calls) == 1


def test_a_removal_outranks_what_it_saw_even_if_that_came_from_a_fast_clock():
    added = Delta.of(FACTS)
    with memory_log() as here, memory_log() as there:
        History(here).merge({Stamp(1 << 56, "future", "x", added.fingerprint): packed(added)})
        here.append(Delta(remove=set(FACTS)))
        converge(History(here), History(there))
        assert len(there.load()) == 0


def test_pruning_forgets_removed_facts_but_not_their_names():
    with memory_log() as log:
        log.append(Delta.of(FACTS), id="first")
        log.append(Delta(remove=set(FACTS)))
        prune_history(log)
        history = History(log)
        (blob,) = history.fetch(history.stamps([Span()])[:1]).values()
        first = PackedDelta.from_bytes(blob).unpacked()
        assert (first.add, first.names) == ({}, set("abcd"))
        assert log.append(Delta.of(FACTS), id="first").number == 1


@pytest.mark.parametrize(
    "blob",
    [b"junk", packed(Delta.of([Fact("r", ("",))])), packed(Delta.of([Fact("r", ("a",) * 17)]))],
    ids=["no delta", "empty name", "too many entities"],
)
def test_a_malformed_delta_from_a_peer_is_refused_with_all_its_batch(blob):
    batch = {
        Stamp(1, "peer", "good", "f"): packed(Delta.of(FACTS)),
        Stamp(2, "p", "bad", "f"): blob,
    }
    with memory_log() as log:
        with pytest.raises(InvalidInputError, match="'bad' is malformed"):
            History(log).merge(batch)
        assert log.is_empty()
