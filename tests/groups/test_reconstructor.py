"""Reconstruction under Eq. 7 alone, and the ways that pairs may come."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from semwire.errors import InvalidInputError, TooLargeError
from semwire.groups.reconstructor import Reconstructor, Settings
from semwire.knowledge.base import KnowledgeBase


def project(*groups):
    return [pair for group in groups for pair in combinations(group, 2)]


def reconstruct(pairs, counts=(), confidences=(), **settings):
    return Reconstructor(KnowledgeBase()).reconstruct(
        pairs, Settings(**settings), counts=counts, confidences=confidences
    )


def spelled(found):
    return sorted("".join(group.entities) for group in found.groups)


def random_pairs(nodes, share):
    ends = np.argwhere(np.triu(np.random.default_rng(0).random((nodes, nodes)) < share, 1))
    return [(str(one), str(other)) for one, other in ends.tolist()]


def test_overlapping_groups_come_back():
    found = reconstruct(project("abcd", "cdef", "fg", "xyz"))
    assert spelled(found) == ["abcd", "cdef", "fg", "xyz"]
    assert all(group.probability > 0.9 and group.relation is None for group in found.groups)
    assert not found.cut_short


def test_a_clique_that_others_explain_is_no_group():
    assert spelled(reconstruct(project("abx", "bcy", "caz"))) == ["abx", "acz", "bcy"]


def test_a_group_may_have_a_hundred_members():
    members = [f"{number:03}" for number in range(100)]
    found = reconstruct(project(members, ["000", "001", "guest"]))
    assert sorted(len(group.entities) for group in found.groups) == [3, 100]


def test_order_repeats_self_pairs_and_unrecovered_entities_change_nothing():
    clean = random_pairs(30, 0.3)
    messy = [*clean, *((b, a) for a, b in clean[::2]), ("1", "1"), ("me", "me"), ("2", None)]
    random.Random(0).shuffle(messy)
    assert reconstruct(messy).groups == reconstruct(clean).groups


def test_a_seed_repeats_a_run():
    pairs = random_pairs(30, 0.3)
    first, again, other = (reconstruct(pairs, seed=seed) for seed in (1, 1, 2))
    assert (first.groups, first.log_posteriors) == (again.groups, again.log_posteriors)
    assert first.log_posteriors != other.log_posteriors
    assert 0 < first.acceptance_rate < 1


@pytest.mark.parametrize("max_size", [2, 3, 4, 256])
def test_the_groups_project_to_exactly_the_pairs(max_size):
    pairs = random_pairs(25, 0.5)
    groups = [group.entities for group in reconstruct(pairs, max_size=max_size).groups]
    assert set(map(frozenset, project(*groups))) == set(map(frozenset, pairs))
    assert max(map(len, groups)) <= max_size


def test_sampling_finds_fewer_groups_than_its_start():
    pairs = random_pairs(40, 0.4)
    assert len(reconstruct(pairs).groups) < len(reconstruct(pairs, sweeps=0).groups)


def test_counts_reveal_groups_inside_groups():
    pairs = project("abcde")
    counts = [1 + ({*pair} <= {*"abc"}) + ({*pair} == {*"de"}) for pair in pairs]
    assert spelled(reconstruct(pairs)) == ["abcde"]
    assert spelled(reconstruct(pairs, counts)) == ["abc", "abcde", "de"]


def test_a_group_that_was_seen_often_is_listed_once():
    assert spelled(reconstruct(project("abc"), counts=[500] * 3)) == ["abc"]


def test_a_missing_pair_is_bridged_where_pairs_go_missing():
    pairs = project("abcde")[1:]
    assert spelled(reconstruct(pairs)) == ["acde", "bcde"]
    assert spelled(reconstruct(pairs, missing_rate=0.05)) == ["abcde"]


def test_a_doubtful_pair_forces_no_group():
    found = reconstruct([*project("abc"), ("c", "x"), ("x", "y")], confidences=[1, 1, 1, 0.1, 0.8])
    assert spelled(found) == ["abc", "xy"]
    assert found.groups[1].probability == pytest.approx(0.8, abs=0.01)


def test_a_networkx_graph_is_taken_with_its_counts():
    graph = nx.complete_graph(3)
    graph.edges[0, 1]["count"] = 2
    assert spelled(Reconstructor(KnowledgeBase()).reconstruct_graph(graph)) == ["01", "012"]


@pytest.mark.parametrize("pairs", [[], [("a", "a")], [(None, "a")]])
def test_no_pairs_give_no_groups(pairs):
    assert reconstruct(pairs).groups == []


@pytest.mark.parametrize(
    "measures",
    [{"counts": [1, 1]}, {"counts": [0]}, {"confidences": [1.5]}, {"confidences": [np.nan]}],
)
def test_bad_measures_are_refused(measures):
    with pytest.raises(InvalidInputError, match="count"):
        reconstruct([("a", "b")], **measures)


def test_a_run_that_is_out_of_time_still_explains_every_pair():
    pairs = random_pairs(100, 0.5)
    found = reconstruct(pairs, seconds=1e-6)
    assert found.cut_short
    explained = project(*(group.entities for group in found.groups))
    assert set(map(frozenset, explained)) == set(map(frozenset, pairs))


def test_a_graph_too_dense_to_look_at_is_refused(monkeypatch):
    monkeypatch.setattr("semwire.groups.graph.MAX_WEDGES", 1000)
    with pytest.raises(TooLargeError, match="too dense"):
        reconstruct(random_pairs(40, 0.5))
