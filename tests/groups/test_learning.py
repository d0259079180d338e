"""The prior that is learned from facts and from plain groups."""

import random
from itertools import combinations, permutations

import numpy as np
import pytest

from semwire.errors import FormatError
from semwire.facts import Fact
from semwire.groups.model import GroupModel
from semwire.groups.network import Examples, Network, logistic
from semwire.groups.ragged import Ragged
from semwire.groups.reconstructor import Reconstructor, Settings
from semwire.groups.roles import NOVELTY, Roles
from semwire.groups.training import fit_groups
from semwire.knowledge.base import KnowledgeBase


def world(facts, seed):
    """Sales, and friendships among the buyers, whose triangles are no groups."""
    rng = random.Random(seed)
    kinds = {"buyer": 60, "shop": 150, "ware": 150, "town": 150, "day": 150}

    def sale():
        return Fact("sale", tuple(f"{kind} {rng.randrange(many)}" for kind, many in kinds.items()))

    def friendship():
        return Fact("friend", tuple(f"buyer {number}" for number in rng.sample(range(60), 2)))

    return [sale() if number % 2 else friendship() for number in range(facts)]


def project(facts):
    return sorted({pair for fact in facts for pair in combinations(sorted(fact.entities), 2)})


def jaccard(found, facts):
    ours, truth = ({frozenset(each.entities) for each in side} for side in (found.groups, facts))
    return len(ours & truth) / len(ours | truth)


KNOWN, SENT = world(1500, seed=0), world(300, seed=1)


@pytest.fixture(scope="module")
def model():
    return fit_groups(KnowledgeBase.of(KNOWN))


@pytest.fixture
def reconstructor(model):
    return Reconstructor(KnowledgeBase.of(KNOWN), model)


def test_the_learned_prior_beats_equation_7(reconstructor):
    learned = reconstructor.reconstruct(project(SENT))
    alone = reconstructor.reconstruct(project(SENT), Settings(learned=False))
    assert jaccard(learned, SENT) > 0.95 > 0.85 > jaccard(alone, SENT)
    assert learned.missing_rate == 0


def test_groups_get_their_relation_and_order(reconstructor):
    sales = [fact for fact in SENT if fact.relation == "sale"]
    groups = reconstructor.reconstruct(project(sales)).groups
    assert {Fact(group.relation, tuple(group.entities)) for group in groups} >= set(sales)
    assert np.median([group.relation_probability for group in groups]) > 0.9


def test_stored_facts_come_back(reconstructor):
    assert jaccard(reconstructor.reconstruct(project(KNOWN[:300])), KNOWN[:300]) > 0.95


def test_lost_pairs_are_noticed_and_bridged(reconstructor):
    rng = random.Random(0)
    pairs = [pair for pair in project(SENT) if rng.random() > 0.05]
    judged = reconstructor.reconstruct(pairs)
    unaware = reconstructor.reconstruct(pairs, Settings(missing_rate=0))
    assert judged.missing_rate > 0
    assert jaccard(judged, SENT) > max(0.8, jaccard(unaware, SENT) + 0.1)


def test_strangers_in_a_group_larger_than_any_stored_come_back(reconstructor):
    party = Fact("", tuple(f"guest {number}" for number in range(30)))
    assert jaccard(reconstructor.reconstruct(project([party])), [party]) == 1


def test_counts_are_used_with_the_learned_prior(reconstructor):
    pairs = list(combinations(["buyer 2", "shop 1", "ware 1", "town 1", "day 1"], 2))
    found = reconstructor.reconstruct(pairs, counts=[2] + [1] * 9)
    assert sorted(len(group.entities) for group in found.groups) == [2, 5]


def test_a_delta_counts_at_once():
    knowledge, fact = KnowledgeBase(), Fact("route", ("via", "to", "from"))
    reconstructor = Reconstructor(knowledge)

    def best():
        [group] = reconstructor.reconstruct(project([fact])).groups
        return Fact(group.relation, tuple(group.entities))

    assert best().relation is None
    knowledge.update({fact: 1})
    assert best() == fact
    knowledge.update({Fact("filler", (str(number),)): 1 for number in range(3000)})
    assert best() == fact
    knowledge.update({fact: 0})
    assert best().relation is None


def test_roles_agree_with_a_sum_over_every_order():
    facts, relations = [[0, 1, 2], [0, 2, 1], [0, 1, 3], [3, 1, 0], [1, 2]], [0, 0, 0, 1, 2]
    arities, tallies = np.array([3, 3, 2]), np.array([3.0, 1, 1])
    shares = (tallies + 1) / 8

    def lift(node, relation, position):
        usual = shares[relation] / (shares @ arities)
        seen = [(r, f.index(node)) for r, f in zip(relations, facts, strict=True) if node in f]
        return (seen.count((relation, position)) / usual + NOVELTY) / (len(seen) + NOVELTY)

    weights = {
        (r, order): shares[r] * np.prod([lift(node, r, at) for at, node in enumerate(order)])
        for r in (0, 1)
        for order in permutations([2, 1, 0])
    }
    best = max(weights, key=weights.get)
    casting = Roles(Ragged.of(facts), np.array(relations), arities, tallies, 4).cast(
        Ragged.of([[2, 1, 0]])
    )
    assert (casting.relations[0], tuple(casting.ordered.items)) == best
    assert casting.probabilities[0] == pytest.approx(weights[best] / sum(weights.values()))


def test_a_network_learns_the_probability_of_a_rare_event():
    rng = np.random.default_rng(0)
    features = rng.integers(2, size=(20_000, 1)).astype(np.float32)
    real = rng.random(20_000) < 0.01 + 0.1 * features[:, 0]
    network = Network.fit(Examples(features, real, np.ones(20_000)), 300, rng)
    assert logistic(network(np.float32([[0], [1]]))) == pytest.approx([0.01, 0.11], rel=0.3)


def test_plain_groups_are_kept_across_files_and_never_doubled():
    first, second = [["a", "b", "c"], ["c", "b", "a"]], [list(map(str, range(100))), ["alone"]]
    one = fit_groups(KnowledgeBase(), first)
    both = fit_groups(KnowledgeBase(), second, previous=one)
    assert GroupModel.from_bytes(both).plain.sizes.tolist() == [3, 3, 100, 1]
    assert fit_groups(KnowledgeBase(), first, previous=both) == both


def test_fitting_with_no_time_still_gives_a_model():
    blob = fit_groups(KnowledgeBase.of(KNOWN), seconds=0)
    found = Reconstructor(KnowledgeBase.of(KNOWN), blob).reconstruct(project(SENT))
    assert jaccard(found, SENT) > 0.6


def test_a_damaged_model_is_refused(model):
    with pytest.raises(FormatError):
        Reconstructor(KnowledgeBase(), model[:-1])
