import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.inference import deadline
from semwire.inference.completion import Completer, Query
from semwire.inference.index import Index
from semwire.inference.model import Model
from semwire.inference.prior import Prior
from semwire.inference.scorer import Bindings, ask
from semwire.inference.training import checked_device, combiner, refinement, scorer, train_model
from semwire.inference.training.contest import Contest
from semwire.inference.training.settings import Recipe
from semwire.inference.training.split import Split
from semwire.knowledge.base import KnowledgeBase

SMALL = Recipe(dimension=16)
CLUBS, MEMBERS, TOOLS = 8, 20, 8


def club_facts():
    """Members use some tools of their own club, and each use is also stored the other way round."""
    rng = np.random.default_rng(0)
    uses = [
        (f"member {club}.{member}", f"tool {club}.{tool}")
        for club, member, tool in itertools.product(*map(range, (CLUBS, MEMBERS, TOOLS)))
        if rng.random() < 0.5
    ]
    facts = [Fact("uses", pair) for pair in uses] + [Fact("used by", pair[::-1]) for pair in uses]
    facts = [facts[at] for at in rng.permutation(len(facts))]
    return facts[400:], facts[100:400], facts[:100]


TRAIN, VALID, TEST = club_facts()


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scorer, "FIRST_CHECK", 16)
        patch.setattr(scorer, "PATIENCE", 1)
        patch.setattr(combiner, "MAX_EPOCHS", 3)
        patch.setattr(refinement, "GATE_STEPS", 10)
        yield


@pytest.fixture(scope="module")
def model():
    return train_model(KnowledgeBase.of(TRAIN), VALID, recipe=SMALL)


def first_guesses(prior, facts):
    """The top candidate for each fact's last slot, among those not stored or otherwise true."""
    queries = [
        Query(
            relation,
            (first, None),
            {e[1] for r, e in TRAIN + VALID + TEST if (r, e[0]) == (relation, first)} - {last},
        )
        for relation, (first, last) in facts
    ]
    return [found[0] for found in Completer(prior).complete(queries, 1)]


def test_training_learns_the_inverse_relation(model):
    knowledge = KnowledgeBase.of(TRAIN)
    inverse = {"uses": "used by", "used by": "uses"}
    mirrored = [f for f in TEST if knowledge.count(Fact(inverse[f.relation], f.entities[::-1]))]
    trained, untrained = (first_guesses(Prior(knowledge, m), mirrored) for m in (model, None))
    assert [guess.fact for guess in trained] == mirrored
    sure, unsure = (np.mean([guess.probability for guess in run]) for run in (trained, untrained))
    assert sure > max(0.8, unsure + 0.05)


def test_a_trained_distribution_sums_to_one(model):
    knowledge = KnowledgeBase.of(TRAIN, names=["unused"])
    queries = [Query(relation, (first, None)) for relation, (first, _) in TEST]
    for found in Completer(Prior(knowledge, model)).complete(queries[:5], top_k=1000):
        assert len(found) == len(knowledge.entities)
    held_out = Split.of(knowledge, TEST, np.random.default_rng(0)).held_out
    for matrix in Prior(knowledge, model).distributions(held_out.prefixes().queries):
        np.testing.assert_allclose(matrix.sum(axis=1), 1, atol=1e-3)


def test_surprisal_is_near_the_entropy_of_the_source(model):
    members, tools = model.surprisal[Relation("uses", 2)]
    assert members == pytest.approx(np.log2(CLUBS * MEMBERS), abs=0.6)
    assert 0.5 < tools < np.log2(TOOLS)


def test_a_seed_repeats_and_the_knowledge_base_is_left_alone(model):
    knowledge = KnowledgeBase.of(TRAIN)
    assert train_model(knowledge, VALID, recipe=SMALL).to_bytes() == model.to_bytes()
    assert (knowledge.revision, len(knowledge), knowledge.watchers) == (1, len(TRAIN), [])


def test_a_saved_model_serves_a_knowledge_base_that_is_numbered_otherwise(model):
    here = first_guesses(Prior(KnowledgeBase.of(TRAIN), model), TEST)
    there = first_guesses(Prior(KnowledgeBase.of(sorted(TRAIN)), model.to_bytes()), TEST)
    assert [g.probability for g in there] == pytest.approx([g.probability for g in here], abs=0.05)
    assert Model.from_bytes(model.to_bytes()).surprisal == model.surprisal


def test_names_and_relations_that_came_after_training_are_usable(model):
    knowledge = KnowledgeBase.of(TRAIN)
    completer = Completer(Prior(knowledge, model))
    knowledge.update({Fact("uses", ("novice", "new tool")): 1, Fact("lends", ("novice", "pen")): 1})
    inferred, stored = completer.fill(
        [Fact("used by", ("new tool", None)), Fact("lends", (None, "pen"))]
    )
    assert (inferred.fact.entities[1], inferred.known) == ("novice", False)
    assert (stored.fact.entities[0], stored.known) == ("novice", True)


def test_a_rare_relation_keeps_the_first_guess(model):
    knowledge = KnowledgeBase.of([*TRAIN, Fact("lends", ("novice", "pen"))])
    query = [Fact("lends", (None, "pen"))]
    with_combiner, without = (Prior(knowledge, m) for m in (model, replace(model, combiner={})))
    assert Completer(with_combiner).fill(query) == Completer(without).fill(query)


def test_the_scorer_alone_finds_the_clubs():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    split = Split.of(KnowledgeBase.of(TRAIN), VALID, rng)
    contest = Contest(Index(split), split.held_out.completions(), SMALL, rng, "cpu")
    weights = scorer.fit_scorer(split, contest, deadline.Deadline(None), print)
    assert contest.reciprocal_rank(weights) > 0.25  # Chance within the right kind is 0.05.
    assert contest.reciprocal_rank(refinement.refine(weights, split, contest)) > 0.25


def test_the_scorer_is_the_same_function_in_torch_and_in_numpy(model):
    bindings = Bindings(np.array([0, 0, 2]), np.array([1, 2, 5]), np.array([0, 3, 4]))
    known = model.scorer["embeddings"][:3]
    weights = {name: torch.tensor(array) for name, array in model.scorer.items()}
    in_torch = ask(weights, torch.tensor(known), Bindings(*map(torch.tensor, bindings)))
    np.testing.assert_allclose(ask(model.scorer, known, bindings), in_torch, atol=1e-4)


def test_held_out_sightings_are_hidden_from_training():
    knowledge = KnowledgeBase.of(TRAIN * 2)
    split = Split.of(knowledge, (), np.random.default_rng(0))
    assert len(split.held_out.relations) == len(TRAIN) * 2 // 10
    assert split.table.counts.sum() + len(split.held_out.relations) == knowledge.table.counts.sum()


@pytest.mark.parametrize("count", [0, 1, 30])
def test_a_tiny_knowledge_base_keeps_the_first_guesses(count):
    model = train_model(KnowledgeBase.of(TRAIN[:count]))
    assert (model.scorer, model.combiner) == ({}, {})
    assert all(np.isfinite(bits).all() for bits in model.surprisal.values())


def test_no_time_at_all_still_trains_every_part():
    knowledge = KnowledgeBase.of(TRAIN)
    model = train_model(knowledge, VALID, seconds=0, recipe=SMALL)
    assert model.scorer and model.combiner
    assert model.surprisal[Relation("uses", 2)][1] < np.log2(TOOLS)


@pytest.mark.parametrize("device", ["abacus", "cuda:99", "meta"])
def test_a_missing_device_is_named(device):
    with pytest.raises(InvalidInputError, match=device):
        checked_device(device)
