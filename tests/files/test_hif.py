import json

import pytest

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.files import read_facts, read_groups, write_hif

FACTS = [
    Fact("trip", ("Zürich", "007", "Zürich")),
    Fact("trip", ("Zürich", "007", "Zürich")),
    Fact("trip", ("b", None, "a")),
    Fact("alone", (None,)),
]
ROLES = {Relation("trip", 3): ("from", "agent", "to")}
INCIDENCE = {"edge": 1, "node": "a"}


@pytest.fixture
def hif(saved):
    return lambda document: saved(json.dumps(document, indent=1), "graph.json")


def test_facts_come_back_with_order_repeats_gaps_and_roles(tmp_path):
    write_hif(tmp_path / "a.json", FACTS, ROLES)
    contents = read_facts(tmp_path / "a.json")
    assert (contents.facts, contents.roles) == (FACTS, ROLES)


def test_facts_survive_a_trip_through_xgi(tmp_path):
    import xgi

    write_hif(tmp_path / "ours.json", FACTS, ROLES)
    graph = xgi.read_hif(tmp_path / "ours.json")
    assert graph.edges.members(0) == {"Zürich", "007"}
    xgi.write_hif(graph, tmp_path / "theirs.json")
    assert read_facts(tmp_path / "theirs.json").facts == FACTS


def test_groups_come_back(tmp_path):
    write_hif(tmp_path / "a.hif", [["a", "b"], ["c"]], weights=[0.5, 1])
    assert read_groups(tmp_path / "a.hif").groups == [("a", "b"), ("c",)]


def test_a_foreign_edge_takes_the_given_relation_with_tails_first(hif):
    incidences = [
        {"edge": "e", "node": 2, "direction": "head"},
        {"edge": "e", "node": "x", "direction": "tail", "weight": 2, "attrs": {"k": [1]}},
    ]
    path = hif({"incidences": incidences, "nodes": [{"node": "idle"}], "edges": [{"edge": "no"}]})
    contents = read_facts(path, "r")
    assert (contents.facts, contents.names) == ([Fact("r", ("x", "2"))], ["idle"])
    assert "skipped 1 edge with no node" in contents.notes[0]
    with pytest.raises(InvalidInputError, match="edge 'e' names no relation"):
        read_facts(path)


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        ({}, "incidences: this field is required"),
        ({"incidences": [], "colour": 1}, "colour: the standard has no such field"),
        ({"incidences": [], "network-type": "tangled"}, "network-type"),
        ({"incidences": [], "metadata": []}, "metadata"),
        ({"incidences": [], "nodes": [{}]}, r"nodes\[0\].node: this field is required"),
        ({"incidences": [INCIDENCE, 7]}, r"incidences\[1\]: expected an object"),
        ({"incidences": [INCIDENCE | {"node": 0.5}]}, "a string or an integer"),
        ({"incidences": [INCIDENCE | {"edge": True}]}, "a string or an integer"),
        ({"incidences": [INCIDENCE | {"weight": "2"}]}, "weight"),
        ({"incidences": [INCIDENCE | {"direction": "up"}]}, "'head' or 'tail'"),
        ({"incidences": [{"edge": 1, "node": 7}, {"edge": 1, "node": "7"}]}, "would be one name"),
    ],
)
def test_a_file_outside_the_standard_is_refused_with_the_reason(hif, document, reason):
    with pytest.raises(InvalidInputError, match=reason):
        read_groups(hif(document))


def test_an_edge_that_another_tool_has_changed_is_refused(hif):
    edge = {"edge": 1, "attrs": {"relation": "r", "entities": ["a", "removed"]}}
    with pytest.raises(InvalidInputError, match="not its incident nodes"):
        read_facts(hif({"incidences": [INCIDENCE], "edges": [edge]}))
