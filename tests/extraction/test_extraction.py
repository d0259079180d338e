import pytest

from semwire import samples
from semwire.api.extraction import arrange, request_for, response_for
from semwire.errors import TooLargeError
from semwire.extraction.mentions import NameFinder
from semwire.facts import Fact, Relation
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase

NAMES = ["UA", "UA1545", "US", "York", "New York", "St. Louis", "São Paulo", "7", "C++", "東京"]


def names_in(text, names=NAMES):
    finder = NameFinder(KnowledgeBase.of([], names))
    return [[said.name for said in sentence.mentions] for sentence in finder.sentences(text)]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("UA1545 left New York", [["UA1545", "New York"]]),
        ("ua 1545, or UA-1545's crew", [["UA1545", "UA1545"]]),
        ("UA99999 and EQUAL and 7.5 and 17", [[]]),
        ("tell us about US", [["US"]]),
        ("sao paulo and Sa\u0303o Paulo", [["São Paulo", "São Paulo"]]),
        ("To St. Louis. Then York; and 7\nUA", [["St. Louis"], ["York"], ["7"], ["UA"]]),
        ("It is new. York is old", [[], ["York"]]),
        ("We fly UA. 1545 people came", [["UA"], []]),
        ("私は東京にいる", [["東京"]]),
        ("C++ beats C", [["C++"]]),
        ("", []),
    ],
)
def test_names_are_found_as_people_write_them(text, names):
    assert names_in(text) == names


def test_a_spelling_that_fits_two_names_fits_neither():
    assert names_in("Polish, POLISH", ["Polish", "polish"]) == [["Polish"]]


def test_new_names_and_aliases_count_at_once():
    knowledge = KnowledgeBase.of([], ["EWR"])
    finder = NameFinder(knowledge)
    assert not next(finder.sentences("Newark to IAH")).mentions
    knowledge.update({}, ["IAH"])
    knowledge.aliases["Newark"] = "EWR"
    assert [said.name for said in next(finder.sentences("Newark to IAH")).mentions] == [
        "EWR",
        "IAH",
    ]


@pytest.fixture(scope="module")
def knowledge():
    flights, crew = samples.flights(), samples.crew()
    ferries = [Fact("ferry", ends) for ends in [("Dover", "Calais"), ("Calais", "Dover")]]
    knowledge = KnowledgeBase.of(flights.known[:3000] + crew.known + ferries)
    knowledge.roles = flights.roles | crew.roles | {Relation("ferry", 2): ("origin", "dest")}
    knowledge.aliases = flights.aliases
    return knowledge


@pytest.fixture(scope="module")
def extracted(knowledge):
    finder, prior = NameFinder(knowledge), Prior(knowledge)

    def extract(text):
        sentences = list(finder.sentences(text))
        return response_for(sentences, arrange(prior, request_for(sentences)))

    return extract


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("UA1545 left EWR for IAH", ["flight(?, UA1545, EWR, IAH, ?)"]),
        ("N14228 reached IAH from Newark for United", ["flight(UA, ?, EWR, IAH, N14228)"]),
        ("Buzz Aldrin flew on Apollo 11", ["crew(Apollo 11, ?, Buzz Aldrin, ?)"]),
        ("We sail to Dover from Calais", ["ferry(Calais, Dover)"]),
        ("We sail to Calais from Dover", ["ferry(Dover, Calais)"]),
        (
            "UA1545 left EWR for IAH, and AA1141 left JFK for MIA",
            ["flight(?, UA1545, EWR, IAH, ?)", "flight(?, AA1141, JFK, MIA, ?)"],
        ),
        ("EWR is busy. So is JFK.", []),
    ],
)
def test_the_prior_chooses_relation_and_order(extracted, text, facts):
    assert [str(Fact(f.relation, f.entities)) for f in extracted(text).facts] == facts


def test_a_name_that_fits_no_fact_is_reported(extracted):
    response = extracted("Alan Bean took UA1545 from EWR to IAH")
    assert [fact.entities for fact in response.facts] == [[None, "UA1545", "EWR", "IAH", None]]
    assert response.sentences[0].unused == ["Alan Bean"]


def test_too_many_names_are_refused(extracted):
    with pytest.raises(TooLargeError, match="over 32 names"):
        extracted("EWR " * 33)
    with pytest.raises(TooLargeError, match="over 500 names"):
        extracted("EWR to IAH. " * 251)


def test_the_transmitter_extracts_facts_and_pairs(client):
    text = "UA1545 left EWR for IAH"
    (fact,) = client.extract(text).facts
    assert (fact.relation, fact.entities) == ("flight", [None, "UA1545", "EWR", "IAH", None])
    assert fact.roles[2] == "origin"
    pairs = [("UA1545", "EWR"), ("UA1545", "IAH"), ("EWR", "IAH")]
    assert client.extract(text, pairs=True).pairs == pairs
