"""SBRF's own prior (Eq. 7), under which the fewest groups that explain the pairs are the best."""

import numpy as np

from semwire.arrays import Bools, Floats
from semwire.groups.candidates import Candidates
from semwire.groups.graph import Graph
from semwire.groups.pool import Pool
from semwire.groups.posterior import Observations, Parameters, Posterior

EVIDENT_BONUS = 0.8
SIZE_CHARGE = 0.05
CROWDED_SIZE_CHARGE = 9.5


def parsimonious_posterior(pool: Pool, observations: Observations) -> Posterior:
    parameters = Parameters(missing_rate=pool.scope.missing_rate)
    log_odds = _log_odds(pool.graph, pool.candidates, parameters)
    pair_log_odds = np.full(pool.graph.pairs, -parameters.sparsity)
    return Posterior.of(pool.candidates, log_odds, pair_log_odds, observations, parameters)


def evident(graph: Graph, candidates: Candidates) -> Bools:
    """Mark the maximal cliques that have a pair which no other maximal clique holds."""
    fewest_shared = candidates.pairs.summarize(graph.shared[:, None])[:, 0, 0]
    return np.logical_and(fewest_shared == candidates.sizes - 2, candidates.missing == 0)


def _log_odds(graph: Graph, candidates: Candidates, parameters: Parameters) -> Floats:
    """Return θ for each candidate: Eq. 7's -β, adjusted by what the graph itself shows.

    Very many hypergraphs tie for the fewest groups, so an evident group gets a small bonus. Where
    few pairs lie in evident groups, large cliques arise by chance and the fewest groups are mostly
    wrong. There a group pays for its size, unless evident groups usually have that size.
    """
    sizes, whole = candidates.sizes, evident(graph, candidates)
    crowding = np.mean((candidates.pairs.spread(whole, graph.pairs) == 0) & (graph.shared > 0))
    unusual = 1 - np.bincount(sizes, whole)[sizes] / (whole.sum() + 1)
    charge = (SIZE_CHARGE + CROWDED_SIZE_CHARGE * crowding) * unusual * np.log2(sizes - 1)
    log_odds: Floats = EVIDENT_BONUS * whole - charge - parameters.sparsity
    return log_odds
