"""Both ends of the link, wired together in memory."""

import random

import numpy as np
import pytest

from semwire.channel.settings import ChannelSettings
from semwire.errors import TooLargeError
from semwire.facts import MAX_ARITY, PAIR, Fact, Relation
from semwire.inference.completion import Completer
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase
from semwire.link.listener import MAX_ROUNDS
from semwire.link.profile import Profile
from semwire.local import LocalLink


def arrived(transfer):
    return [received.fact for received in transfer.reception.facts]


def assert_delivered(link, facts):
    transfer = link.send(facts)
    assert transfer.reception.verified
    assert arrived(transfer) == facts
    return transfer


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"snr_db": -6},
        {"snr_db": 10},
        {"snr_db": 0, "fading": "rayleigh"},
        {"snr_db": 10, "fading": "rayleigh", "coherence": 50},
        {"snr_db": 0, "loss": 0.3},
        {"snr_db": 0, "loss": 0.5, "burst_length": 4},
        {"quantize_bits": 1},
        {"snr_db": 0, "quantize_bits": 2},
        {"snr_db": 10, "quantize_bits": 4, "fading": "rayleigh", "loss": 0.2},
    ],
    ids=str,
)
def test_facts_arrive_verified_at_unit_power(link, stored, settings):
    link = link(**settings)
    transfer = assert_delivered(link, stored[:70])
    stats = link.channel.stats
    assert stats.symbols == transfer.channel_uses
    assert stats.energy / stats.symbols == pytest.approx(1, abs=4 * (2 / stats.symbols) ** 0.5)


def test_knowledge_saves_channel_uses(link, stored, prior):
    rng = random.Random(0)
    unlikely = [
        Fact("flight", tuple(rng.choices(prior.knowledge.entities.names, k=4))) for _ in range(32)
    ]
    surprising = assert_delivered(link(snr_db=0), unlikely).channel_uses / 32
    assert surprising >= 4 * np.log2(len(prior.knowledge.entities)) / 0.5  # Shannon's limit
    assert assert_delivered(link(snr_db=0), stored[:32]).channel_uses / 32 < surprising / 2


def test_a_fact_one_slot_from_a_very_likely_one_arrives_as_sent():
    usual = Fact("status", ("pump", "north", "ok"))
    prior = Prior(KnowledgeBase.of([usual] * 10_000, ["failed", "south"]))
    link = LocalLink(prior, channel=ChannelSettings(snr_db=-3, seed=0))
    for odd in [("pump", "north", "failed"), ("pump", "south", "ok")] * 10:
        assert_delivered(link, [usual, Fact("status", odd), usual])


def test_the_widest_fact_of_unlikely_names_verifies_at_minus_6_db(link, prior):
    rng = random.Random(1)
    wide = [Fact("wide", tuple(rng.choices(prior.knowledge.entities.names, k=16))) for _ in "ab"]
    prior.knowledge.update({wide[0]: 50})
    assert_delivered(link(snr_db=-6), wide[1:])


def test_a_fact_that_is_all_surprises_costs_a_bounded_multiple_of_its_bits(link, prior):
    strangers = [f"unused {number}" for number in range(4096)]
    prior.knowledge.update({}, strangers)
    rng, clear = random.Random(0), link(snr_db=20)
    facts = [Fact("flight", tuple(rng.sample(strangers, 4))) for _ in range(16)]
    shannon = 4 * 12 / (np.log2(101) / 2)
    assert assert_delivered(clear, facts).channel_uses / len(facts) < 4 * shannon


@pytest.mark.parametrize("relations", [1, 30, 5000])
def test_every_term_has_a_turn_and_all_arities_agree_on_the_relations(relations):
    profile = Profile({Relation(str(number), 1): [1.0] for number in range(relations)})
    for arity in range(1, MAX_ARITY + 1):
        assert set(profile.turns(arity)) == set(range(1 + arity))
        assert ((profile.turns(arity) == 0) == (profile.turns(1) == 0)).all()


def test_new_names_and_relations_are_spelled_and_never_stored(link, prior):
    names = len(prior.knowledge.entities)
    facts = [
        Fact("flight", ("C1", "Zoë\t🛫", "A1", "Zoë\t🛫")),
        Fact("diverted", ("R1", None, "x" * 300)),
        Fact("hub", ("C1", "A1", "diverted")),
        Fact(PAIR, ("C1", "12")),
    ]
    assert_delivered(link(snr_db=3, loss=0.1), facts)
    assert len(prior.knowledge.entities) == names


def test_a_repeated_new_name_is_spelled_once(link):
    once, often = ([Fact("hub", ("C1", "long name " * 20))] * times for times in (1, 8))
    cost = assert_delivered(link(snr_db=10), once).channel_uses
    assert assert_delivered(link(snr_db=10), often).channel_uses < 1.5 * cost


def test_too_much_to_spell_is_refused(link):
    with pytest.raises(TooLargeError, match="declare the names"):
        link().send([Fact("hub", ("C1", f"{n:01000}")) for n in range(300)])


def test_an_empty_knowledge_base_still_carries_facts():
    assert_delivered(LocalLink(Prior(KnowledgeBase())), [Fact("first", ("a", "b"))])


def test_a_delta_is_used_by_the_next_message(link, prior):
    link, fact = link(snr_db=10), Fact("hub", ("a new carrier", "a new airport"))
    spelled = assert_delivered(link, [fact]).channel_uses
    prior.knowledge.update({fact: 1})
    assert assert_delivered(link, [fact]).channel_uses < spelled / 3


def test_a_name_is_usable_at_once_even_while_the_cache_is_stale(link, prior):
    link = link(snr_db=10)
    for number in range(3):
        fact = Fact("hub", ("C1", f"airport {number}"))
        prior.knowledge.update({fact: 1})
        assert assert_delivered(link, [fact]).channel_uses < 100


def test_a_gap_is_verified_as_a_gap_and_its_filling_is_marked(link, prior):
    reception = assert_delivered(link(snr_db=0), [Fact("hub", ("C2", None))]).reception
    [filled] = reception.filled(Completer(prior)).facts
    assert (filled.fact, filled.inferred) == (Fact("hub", ("C2", "A2")), (1,))
    assert 0 < filled.probability < 1


@pytest.mark.parametrize("settings", [{"snr_db": -30}, {"snr_db": -100}, {"loss": 1}], ids=str)
def test_a_hopeless_channel_ends_unverified(link, stored, settings):
    transfer = link(**settings).send(stored[:5])
    assert not transfer.reception.verified
    assert transfer.rounds <= MAX_ROUNDS
    assert [fact.lost for fact in transfer.reception.facts] == ["loss" in settings] * 5
    assert all(fact.confidence < 0.1 for fact in transfer.reception.facts)


def test_one_shot_keeps_to_its_budget_and_is_never_verified(link, stored):
    transfer = link(snr_db=10).send(stored[:100], symbols_per_fact=40)
    assert (transfer.channel_uses, transfer.rounds) == (4000, 1)
    assert not transfer.reception.verified
    assert arrived(transfer) == stored[:100]


def test_one_shot_marks_a_new_name_as_unknown_and_does_not_fill_it(link, prior):
    transfer = link().send([Fact("flight", ("C1", None, "nowhere", "N3"))], symbols_per_fact=200)
    [received] = transfer.reception.filled(Completer(prior)).facts
    assert (received.unknown, received.inferred) == ((2,), (1,))
    assert received.fact.entities[2] is None


def test_one_shot_keeps_a_gap_in_a_role_that_the_profile_gives_little_power(prior, stored):
    profile = Profile({Relation("flight", 4): (2, 4, 6, 0)})
    flights = [fact for fact in stored if fact.relation == "flight"]
    queries = [Fact("flight", (*fact.entities[:3], None)) for fact in flights[:200]]
    transfer = LocalLink(prior, profile, ChannelSettings(snr_db=-6, seed=0)).send(queries, 320)
    assert np.mean([fact.gaps == (3,) for fact in arrived(transfer)]) > 0.97


def test_confidence_is_calibrated_where_facts_follow_the_prior():
    rng, names = random.Random(0), [f"e{n}" for n in range(40)]
    facts = [Fact("r", tuple(rng.choices(names, k=2))) for _ in range(20_000)]
    link = LocalLink(Prior(KnowledgeBase.of(facts)), channel=ChannelSettings(snr_db=0, seed=0))
    received = link.send(facts[:1000], symbols_per_fact=20).reception.facts
    accuracy = np.mean([got.fact == sent for got, sent in zip(received, facts, strict=False)])
    assert 0.2 < accuracy < 0.8
    assert np.mean([got.confidence for got in received]) == pytest.approx(accuracy, abs=0.05)
