import gc
import weakref

import numpy as np
import pytest

from semwire.facts import MAX_ARITY, Fact, Relation
from semwire.inference import walk
from semwire.inference.analogy import BEST_CONTAINMENT, BEST_LIKENESS, find_analogies
from semwire.inference.evidence import MATCHES, PAIRS, gather_evidence
from semwire.inference.index import Index
from semwire.inference.patterns import Patterns
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase


def ask(knowledge, relation, entities, position):
    slots = np.full((1, MAX_ARITY), UNKNOWN, np.int32)
    slots[0, : len(entities)] = [knowledge.entities.find(name) for name in entities]
    number = knowledge.relations.find(Relation(relation, len(entities)))
    return Queries(np.array([number], np.int32), slots, np.array([position], np.int32))


def chances(prior, *query):
    [[row]] = prior.distributions(ask(prior.knowledge, *query))
    return dict(zip(prior.knowledge.entities, row.tolist(), strict=True))


def random_facts(rng, count):
    """Entities repeat within a fact, and one name has several arities."""
    return [
        Fact(
            f"r{rng.integers(2)}", tuple(f"e{n}" for n in rng.integers(12, size=rng.integers(1, 5)))
        )
        for _ in range(count)
    ]


def random_queries(rng, knowledge, count):
    relations = rng.integers(len(knowledge.relations), size=count)
    slots = rng.integers(-1, len(knowledge.entities), size=(count, MAX_ARITY))
    positions = [rng.integers(knowledge.relations[number].arity) for number in relations]
    return Queries(*(np.array(column, np.int32) for column in (relations, slots, positions)))


@pytest.mark.parametrize("limit", [1, 5, 100])
def test_a_prediction_is_a_sorted_distribution_that_rules_no_name_out(limit):
    rng = np.random.default_rng(0)
    knowledge = KnowledgeBase.of(random_facts(rng, 200), names=["unused"])
    starts, entities, probabilities, rest = Prior(knowledge).predict(
        random_queries(rng, knowledge, 150), limit
    )
    for query in range(150):
        listed = slice(starts[query], starts[query + 1])
        assert len(set(entities[listed])) == len(entities[listed]) <= limit
        assert (np.diff(probabilities[listed]) <= 0).all()
        assert (probabilities[listed] > 0).all()
        assert probabilities[listed].sum() + rest[query] == pytest.approx(1, abs=1e-4)
        assert (rest[query] > 0) == (len(entities[listed]) < len(knowledge.entities))


def test_tallies_equal_a_count_by_brute_force():
    rng = np.random.default_rng(1)
    facts = random_facts(rng, 600)
    knowledge = KnowledgeBase.of(facts)
    index, names = Index(knowledge), len(knowledge.entities)
    for first, second in ("e1", "e2"), ("e3", "e3"):
        query = ask(knowledge, "r0", (first, None, second), 1)
        evidence = gather_evidence(index, Patterns.untried(), query)
        figures = evidence.about(np.zeros(names, np.int64), np.arange(names, dtype=np.int32), names)
        for name, tally in zip(knowledge.entities, figures, strict=True):
            own = [e for r, e in facts if (r, len(e)) == ("r0", 3) and e[1] == name]
            assert tally[MATCHES] == own.count((first, name, second))
            assert tally[PAIRS] == sum(entities[0] == first for entities in own)
            assert tally[PAIRS + 2] == sum(entities[2] == second for entities in own)


def test_following_deltas_gives_the_same_answers_as_starting_afresh():
    rng = np.random.default_rng(2)
    knowledge = KnowledgeBase.of(random_facts(rng, 3))
    following = Prior(knowledge)
    for step in range(25):
        removed = {fact: 0 for fact in knowledge if rng.random() < 0.1}
        added = {fact: int(rng.integers(1, 4)) for fact in random_facts(rng, 8)}
        knowledge.update(removed | added, names=[f"late {step}"])
        queries = random_queries(rng, knowledge, 20)
        [live], [fresh] = following.distributions(queries), Prior(knowledge).distributions(queries)
        np.testing.assert_allclose(live, fresh, rtol=1e-4)


def test_a_removed_fact_stops_counting():
    fact = Fact("capital", ("Peru", "Cusco"))
    knowledge = KnowledgeBase.of([fact, Fact("capital", ("Chile", "Santiago"))])
    prior = Prior(knowledge)
    assert chances(prior, "capital", ("Peru", None), 1)["Cusco"] > 0.8
    knowledge.update({fact: 0, Fact("capital", ("Peru", "Lima")): 1})
    assert chances(prior, "capital", ("Peru", None), 1)["Cusco"] < 0.05


def test_a_hub_is_sampled_evenly_and_its_newest_fact_is_always_met(monkeypatch):
    monkeypatch.setattr(walk, "RAREST_REACH", 50)
    facts = [Fact("visit", ("hub", "often" if n < 750 else "seldom", str(n))) for n in range(1000)]
    knowledge = KnowledgeBase.of(facts)
    visits, overlaps = walk.walk(
        Index(knowledge), ask(knowledge, "visit", ("hub", None, None), 1), 50
    )
    assert (visits.starts[1], visits.rows[0], overlaps.totals.sum()) == (50, 999, 1000)
    assert np.mean(visits.rows[:50] < 750) == pytest.approx(0.75, abs=0.02)


def test_a_neighbour_with_the_same_answers_speaks_for_its_other_one():
    likes = {"Ann": "abc", "Bob": "abcd", "Cy": "awxyz"}
    knowledge = KnowledgeBase.of(Fact("likes", (who, it)) for who in likes for it in likes[who])
    query, names = ask(knowledge, "likes", ("Ann", None), 1), len(knowledge.entities)
    found = find_analogies(Index(knowledge).lines, knowledge.table, query, np.array([2]), names)
    said = {knowledge.entities[found.entities[s]]: found.figures[s] for s in range(found.starts[1])}
    assert said.keys() == set("dwxyz")
    assert said["d"][[BEST_LIKENESS, BEST_CONTAINMENT]] == pytest.approx([3 / 12**0.5, 3 / 4])
    assert said["w"][[BEST_LIKENESS, BEST_CONTAINMENT]] == pytest.approx([1 / 15**0.5, 1 / 5])


def test_an_empty_knowledge_base_predicts_nothing_until_it_is_filled():
    knowledge = KnowledgeBase()
    prior = Prior(knowledge)
    prior.warm_up()
    before = prior.revision
    knowledge.update({Fact("is", ("alone",)): 1})
    assert prior.revision > before
    assert chances(prior, "is", (None,), 0) == {"alone": pytest.approx(1)}


def test_the_knowledge_base_does_not_keep_a_dropped_prior_alive():
    knowledge = KnowledgeBase.of([Fact("is", ("here",))])
    index = weakref.ref(Prior(knowledge).index)
    gc.collect()
    knowledge.update({Fact("is", ("there",)): 1})
    assert index() is None
