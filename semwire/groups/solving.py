"""The best hypergraph for a graph: under the learned prior, or under Eq. 7 alone."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Bools
from semwire.groups.chain import Run, consensus, run_chain
from semwire.groups.graph import Graph
from semwire.groups.memory import Memory
from semwire.groups.model import GroupModel
from semwire.groups.moves import all_moves
from semwire.groups.parsimony import parsimonious_posterior
from semwire.groups.pool import Pool, Scope
from semwire.groups.posterior import Observations, Parameters, Posterior
from semwire.groups.search import HOPELESS, USUAL_MISSING_RATE, Search

LEARNED_FALSE_RATE = 0.7
"""ε under the learned prior. The networks have seen the graph, so the likelihood only nudges."""
VARIATIONS = 2
PULL_OF_SAMPLES = 2.0
"""The bonus in log-odds for a group that every sample had. It is below β, so it adds no group."""


class Effort(NamedTuple):
    sweeps: int
    rng: np.random.Generator
    deadline: float  # On the monotonic clock


def search_with(
    model: GroupModel, graph: Graph, memory: Memory, scope: Scope, probe: bool
) -> Search:
    """Run the rounds. With `probe`, start again if the graph looks as if it has lost pairs."""
    first, *later = model.networks
    search = Search(graph, memory, scope)
    if probe and search.familiar and search.holes(first) > model.usual_holes:
        search = Search(graph, memory, scope._replace(missing_rate=USUAL_MISSING_RATE))
    search.judge(first)
    for network in later:
        search.prepare_round(vary=network is later[0])
        search.judge(network)
    return search


def solve_learned(search: Search, observations: Observations, effort: Effort) -> tuple[Run, Bools]:
    """Sample, and choose the groups that the samples agree on."""
    pool, pair_log_odds = search.pool, search.pair_log_odds
    if observations.counts.any():  # The networks know nothing of counts, which may overrule them.
        parameters = Parameters(missing_rate=pool.scope.missing_rate)
        pair_log_odds = np.maximum(pair_log_odds, HOPELESS)
    else:
        parameters = Parameters(false_rate=LEARNED_FALSE_RATE)
    # The networks have already allowed for absent pairs, so the likelihood must not charge again.
    log_odds = search.log_odds - pool.candidates.missing * np.log(parameters.miss)
    posterior = Posterior.of(pool.candidates, log_odds, pair_log_odds, observations, parameters)
    moves = all_moves(pool.graph, pool.candidates, log_odds)
    run = run_chain(posterior, moves, effort.rng, effort.deadline, effort.sweeps)
    return run, consensus(run.probabilities)


def solve_parsimonious(pool: Pool, observations: Observations, effort: Effort) -> tuple[Run, Bools]:
    """Widen the pool around short runs, sample, and cool to a mode.

    Of the many modes that tie, cooling is drawn to one whose groups the samples often had.
    """
    sweeps, rng, deadline = effort
    for variation in range(VARIATIONS + 1):
        posterior = parsimonious_posterior(pool, observations)
        moves = all_moves(pool.graph, pool.candidates, posterior.first_copy)
        if variation == VARIATIONS or pool.out_of_time():
            break
        mode = run_chain(posterior, moves, rng, pool.scope.deadline, cooling=sweeps // 6).mode
        pool.vary(*np.split(mode.astype(np.float32), [pool.candidates.total]))

    sampled = run_chain(posterior, moves, rng, deadline, sweeps)
    pull = PULL_OF_SAMPLES * sampled.probabilities[: pool.candidates.total] * bool(sweeps)
    drawn = posterior._replace(first_copy=posterior.first_copy + pull)
    cooled = run_chain(drawn, moves, rng, deadline, cooling=sweeps)
    return sampled._replace(finished=cooled.finished), cooled.mode
