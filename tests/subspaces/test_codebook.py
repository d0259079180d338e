"""The subspace codebook keeps the link's contract, and puts similar entities near each other."""

import numpy as np
import pytest

from semwire.facts import Fact, Relation
from semwire.knowledge.base import KnowledgeBase
from semwire.subspaces import codebook
from semwire.subspaces.codebook import SMALLEST_DIMENSION, train_codebook

KINDS, NAMES = 6, 120


@pytest.fixture(scope="module")
def world():
    """Names of six kinds, with embeddings that tell the kind, in facts of two relations."""
    rng = np.random.default_rng(0)
    facts = [Fact("r", tuple(map(str, rng.integers(NAMES, size=2 + at % 2)))) for at in range(600)]
    knowledge = KnowledgeBase.of(facts, map(str, range(NAMES)))
    kinds = np.array([int(name) % KINDS for name in knowledge.entities])
    embeddings = rng.normal(size=(KINDS, 24))[kinds] + 0.2 * rng.normal(size=(NAMES, 24))
    return knowledge, embeddings, kinds


@pytest.fixture(scope="module")
def learned(world):
    return train_codebook(*world[:2], seconds=60)


def symbols_of(learned, knowledge, relation):
    facts = [fact for fact in knowledge if fact.signature == relation]
    members = np.array([[knowledge.entities.find(name) for name in f.entities] for f in facts])
    return members, (learned.rows[members] * learned.roles[relation]).sum(axis=1)


def test_stored_facts_have_unit_power_on_a_leading_run_of_columns(world, learned):
    knowledge = world[0]
    assert learned.rows.dtype == np.float32
    assert learned.rows.mean(axis=0) == pytest.approx(0, abs=1e-5)
    for relation, roles in learned.roles.items():
        dimension = roles.any(axis=0).sum()
        assert dimension >= SMALLEST_DIMENSION
        assert not roles[:, dimension:].any()
        _, symbols = symbols_of(learned, knowledge, relation)
        assert np.mean(symbols[:, :dimension] ** 2) == pytest.approx(1, rel=0.02)


def test_the_nearest_row_is_of_the_same_kind(world, learned):
    kinds = world[2]
    distances = np.square(learned.rows[:, None] - learned.rows).sum(axis=2) + 1e9 * np.eye(NAMES)
    assert np.mean(kinds[distances.argmin(axis=1)] == kinds) > 0.95


def test_training_makes_noise_land_on_the_wrong_kind_less_often(world, learned):
    knowledge, embeddings, kinds = world
    pair = Relation("r", 2)

    def errors(book):
        members, symbols = symbols_of(book, knowledge, pair)
        heard = symbols + np.random.default_rng(1).normal(0, 1.4, symbols.shape)
        first, second = book.rows * book.roles[pair][:, None]
        every_pair = (first[:, None] + second).reshape(NAMES**2, -1)
        nearest = (heard @ every_pair.T - np.square(every_pair).sum(axis=1) / 2).argmax(axis=1)
        return np.mean(kinds[np.column_stack(np.divmod(nearest, NAMES))] != kinds[members])

    untrained = train_codebook(knowledge, embeddings, seconds=0)
    assert errors(learned) < errors(untrained) - 0.03


def test_it_repeats_under_a_seed(world, monkeypatch):
    monkeypatch.setattr(codebook, "STEPS", 5)
    first, again, other = (train_codebook(*world[:2], seed, seconds=60) for seed in (1, 1, 2))
    assert np.array_equal(first.rows, again.rows)
    assert not np.array_equal(first.rows, other.rows)


@pytest.mark.parametrize("facts", [[], [Fact("r", ("a",))], [Fact("r", ("a", "b"))]])
def test_the_smallest_knowledge_bases_give_finite_rows(facts, monkeypatch):
    monkeypatch.setattr(codebook, "STEPS", 5)
    knowledge = KnowledgeBase.of(facts, ["a"])
    learned = train_codebook(knowledge, np.zeros((len(knowledge.entities), 4)))
    assert all(np.isfinite(array).all() for array in (learned.rows, *learned.roles.values()))
