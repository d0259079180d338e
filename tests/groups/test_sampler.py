"""The sampler against the posterior, enumerated straight from SBRF's Eqs. 5-7."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from semwire.groups import moves
from semwire.groups.candidates import Candidates
from semwire.groups.graph import Graph
from semwire.groups.posterior import Observations, Parameters, Posterior
from semwire.groups.ragged import Ragged
from semwire.groups.sampler import Sampler

# Every pair of five nodes but (0, 4) and (1, 4). The last candidate lacks one of its pairs.
PAIRS = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (2, 4), (3, 4)]
GROUPS = [(0, 1, 2, 3), (0, 1, 2), (0, 1, 3), (2, 3, 4), (1, 2, 3, 4)]
LOG_ODDS = np.array([-0.4, -1.0, -0.2, -0.7, 0.5])
PAIR_LOG_ODDS = np.linspace(-2, 0, len(PAIRS))
PARAMETERS = Parameters(sparsity=1.0, uniqueness=1.0, missing_rate=0.2, false_rate=0.05)
MOST_COPIES = 3
SWEEPS = 12_000

GRAPH = Graph(np.array(PAIRS), 5)
CANDIDATES = Candidates.of(GRAPH, Ragged.of(GROUPS))
SHRINKS = moves.grow_or_shrink(GRAPH, CANDIDATES)
MOVES = {
    "add and remove": moves.add_or_remove(np.arange(len(GROUPS))),
    "grow and shrink": SHRINKS,
    "split and merge": moves.split_or_merge(SHRINKS),
    "exchange": moves.exchange(GRAPH, CANDIDATES, LOG_ODDS),
    "all": moves.all_moves(GRAPH, CANDIDATES, LOG_ODDS),
}


def prior(copies, log_odds):
    return math.exp(log_odds - 2 * (copies - 1)) if copies else 1


def pair_terms(pair, cover):
    """The weight of 0, 1, 2... copies of a pair as a group, when `cover` larger groups hold it."""
    log_odds = PAIR_LOG_ODDS[PAIRS.index(pair)]
    return [prior(own, log_odds) * (1 - 0.95 * 0.2 ** (cover + own)) for own in range(8)]


def cover(state, pair):
    return sum(copies for copies, group in zip(state, GROUPS, strict=True) if {*pair} <= {*group})


def weight(state):
    total = math.prod(map(prior, state, LOG_ODDS))
    for pair in combinations(range(5), 2):
        held = cover(state, pair)
        total *= sum(pair_terms(pair, held)) if pair in PAIRS else 0.95 * 0.2**held
    return total


def exact(start, offered):
    """The posterior, given that the state is one that the moves can reach from the start."""
    steps = np.zeros((len(offered), len(GROUPS) + 1), int)  # The spare column is for NOBODY.
    for step, (whole, *parts) in zip(steps, offered, strict=True):
        step[whole], step[parts] = -1, 1
    reached, frontier = {start}, [start]
    while frontier:
        here = frontier.pop()
        for step, sign in product(steps[:, :-1].tolist(), (1, -1)):
            there = tuple(copies + sign * change for copies, change in zip(here, step, strict=True))
            if min(there) >= 0 and max(there) <= MOST_COPIES and there not in reached:
                reached.add(there)
                frontier.append(there)
    weights = {state: weight(state) for state in reached}
    total = sum(weights.values())
    return {state: share / total for state, share in weights.items()}


def sampler_from(start):
    observations = Observations.plain(len(PAIRS))
    posterior = Posterior.of(CANDIDATES, LOG_ODDS, PAIR_LOG_ODDS, observations, PARAMETERS)
    return Sampler(posterior, np.array(start), np.random.default_rng(0))


@pytest.mark.parametrize("kind", MOVES)
def test_frequencies_match_the_exact_posterior(kind):
    start = (2, 0, 0, 1, 0)
    sampler, visits = sampler_from(start), Counter()
    for _ in range(SWEEPS):
        sampler.sweep(MOVES[kind])
        visits[tuple(sampler.copies.tolist())] += 1

    posterior = exact(start, MOVES[kind])
    assert max(posterior.values()) < 0.9
    errors = Counter()  # By which groups are present, whatever their copies
    for state in {*visits, *posterior}:
        error = visits[state] / SWEEPS - posterior.get(state, 0)
        assert abs(error) < 0.015
        errors[tuple(map(bool, state))] += error
    assert sum(map(abs, errors.values())) / 2 < 0.025


def test_conditional_chances_average_to_the_exact_marginals():
    start = (0,) * len(GROUPS)
    sampler, chances = sampler_from(start), []
    for _ in range(SWEEPS):
        sampler.sweep(MOVES["all"])
        chances.append([*sampler.chances(), *sampler.pair_chances()])

    expected = 0
    for state, share in exact(start, MOVES["all"]).items():
        terms = [pair_terms(pair, cover(state, pair)) for pair in PAIRS]
        present = [*(copies > 0 for copies in state), *(1 - t[0] / sum(t) for t in terms)]
        expected += share * np.array(present)
    assert np.mean(chances, axis=0) == pytest.approx(expected, abs=0.01)


def test_the_trace_follows_the_log_posterior():
    start = (0,) * len(GROUPS)
    sampler = sampler_from(start)
    for _ in range(50):
        sampler.sweep(MOVES["all"])
        expected = math.log(weight(sampler.copies.tolist()) / weight(start))
        assert sampler.log_posterior == pytest.approx(expected, abs=1e-3)


def test_each_move_joins_groups_as_its_name_says():
    groups = [set(group) for group in GROUPS]
    shrinks = {(whole, part) for whole, part, _ in SHRINKS.tolist()}
    assert shrinks == {(0, 1), (0, 2), (4, 3)}
    [(whole, one, other)] = MOVES["split and merge"].tolist()
    assert groups[whole] == groups[one] | groups[other]
