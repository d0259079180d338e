import numpy as np
import pytest

from semwire import samples
from semwire.api.completion import CompleteRequest, complete
from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import Fact
from semwire.inference.completion import Completer, Query
from semwire.inference.exclusion import rule_out_answers
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase

TRIPS = [
    *[Fact("flight", ("UA", "EWR", "IAH"))] * 3,
    Fact("flight", ("UA", "EWR", "ORD")),
    Fact("flight", ("UA", "LGA", "DEN")),
    Fact("flight", ("AA", "JFK", "MIA")),
    Fact("train", ("Amtrak", "Penn", "Union")),
    Fact("hub", ("UA", "EWR")),
]


@pytest.fixture
def completer():
    return Completer(Prior(KnowledgeBase.of(TRIPS)))


def answer(completer, relation, *entities, exclude=(), **options):
    query = {"relation": relation, "entities": entities, "exclude": exclude}
    [result] = complete(completer, CompleteRequest(queries=[query], **options)).results
    return result


def test_the_crew_of_apollo_11():
    completer = Completer(Prior(KnowledgeBase.of(samples.crew().known)))
    [best] = completer.fill([Fact("crew", ("Apollo 11", "Neil Armstrong", "Buzz Aldrin", None))])
    assert best.fact.entities[3] == "Michael Collins"


def test_stored_matches_come_first_and_all_candidates_sum_to_one(completer):
    found = answer(completer, "flight", "UA", "EWR", None, top_k=100).candidates
    assert [(c.entities[2], c.known) for c in found[:3]] == [
        ("IAH", True),
        ("ORD", True),
        ("DEN", False),
    ]
    assert len(found) == len(completer.knowledge.entities)
    assert sum(c.probability for c in found) == pytest.approx(1, abs=1e-5)


def test_exclusion_applies_before_top_k(completer):
    result = answer(completer, "flight", "UA", "EWR", None, exclude=["IAH", "nobody"], top_k=2)
    assert [c.entities[2] for c in result.candidates] == ["ORD", "DEN"]


def test_excluding_several_likely_new_facts_sharpens_the_rest_in_the_same_order():
    before = np.array([0.1, 0.3, 0.3, 0.2, 0.06, 0.04, 1e-12], np.float32)
    one, two = before.copy(), before.copy()
    rule_out_answers(one, [0, 1], stored=[0])
    rule_out_answers(two, [0, 1, 2], stored=[0])
    assert one[2] == pytest.approx(0.3 / 0.6, abs=0.05)
    assert two[3] > 0.2 / 0.3 + 0.2
    assert two.sum() == pytest.approx(1)
    assert two[3] > two[4] > two[5] > two[6] > two[2] == 0


def test_excluding_every_name_leaves_no_candidate(completer):
    everyone = list(completer.knowledge.entities)
    assert answer(completer, "flight", "UA", None, None, exclude=everyone).candidates == []


def test_several_gaps_follow_the_chain_rule(completer):
    found = answer(completer, "flight", "UA", None, None, top_k=1000).candidates
    assert [c.known for c in found[:4]] == [True, True, True, False]
    assert found[0].entities == ["UA", "EWR", "IAH"]
    assert len({tuple(c.entities) for c in found}) == len(completer.knowledge.entities) ** 2
    assert sum(c.probability for c in found) == pytest.approx(1, abs=1e-5)


def test_the_relation_is_inferred_from_the_entities(completer):
    best = answer(completer, None, None, "Penn", None).candidates[0]
    assert (best.relation, best.entities) == ("train", ["Amtrak", "Penn", "Union"])
    flight, train = answer(completer, None, "AA", "EWR", "DEN").candidates
    assert (flight.relation, flight.known, train.relation) == ("flight", False, "train")
    assert flight.probability == pytest.approx(1 - train.probability)


def test_an_unknown_entity_is_named_and_matches_nothing(completer):
    result = answer(completer, "flight", "UA", "ewr", None)
    assert result.unknown_entities == ["ewr"]
    assert result.suggestions[0].did_you_mean == ["EWR"]
    assert result.candidates[0].entities == ["UA", "ewr", "IAH"]
    assert not any(c.known for c in result.candidates)


@pytest.mark.parametrize(
    ("relation", "arity", "message"),
    [
        ("flihgt", 3, "Did you mean 'flight'"),
        ("flight", 2, "has 3 slots, not 2"),
        (None, 7, "7 slots"),
    ],
)
def test_an_unknown_relation_is_refused(completer, relation, arity, message):
    with pytest.raises(InvalidInputError, match=message):
        answer(completer, relation, *[None] * arity)


def test_support_ties_the_guess_to_the_query(completer):
    found = answer(completer, "flight", "UA", "LGA", None, explain=True).candidates
    support = {c.entities[2]: [s.entities for s in c.support] for c in found}
    assert support["IAH"] == [["UA", "EWR", "IAH"]]
    assert support["MIA"] == []


def test_a_delta_with_a_new_relation_and_new_names_counts_at_once(completer):
    fact = Fact("ferry", ("Staten Island", "Whitehall"))
    query = Fact("ferry", ("Staten Island", None))
    assert completer.fill([query, TRIPS[0]]) == [None, None]
    completer.knowledge.update({fact: 1})
    [best] = completer.fill([query])
    assert (best.fact, best.known) == (fact, True)


def test_too_much_work_is_refused(completer):
    with pytest.raises(TooLargeError, match="steps"):
        completer.complete([Query("flight", (None, None, None))] * 30, top_k=1000)
