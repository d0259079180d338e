"""SBRF's own prior (Eq. 7), under which the fewest groups that explain the pairs are the best."""

import numpy as np

from semwire.arrays import Bools, Floats
from semwire.groups.candidates import Candidates
from semwire.groups.graph import Graph
from semwire.groups.pool import Pool
from semwire.groups.posterior import Observations, Parameters, Posterior

EVIDENT_BONUS = 0.8
SIZE_BONUS = 0.2
CROWDED_SIZE_CHARGE = 13.0


def parsimonious_posterior(pool: Pool, observations: Observations) -> Posterior:
    parameters = Parameters(missing_rate=pool.scope.missing_rate)
    log_odds = _log_odds(pool.graph, pool.candidates, parameters)
    pair_log_odds = np.full(pool.graph.pairs, -parameters.sparsity)
    return Posterior.of(pool.candidates, log_odds, pair_log_odds, observations, parameters)


def evident(graph: Graph, candidates: Candidates) -> Bools:
    """Mark the maximal cliques that have a pair which no other maximal clique holds."""
    fewest_shared = candidates.pairs.summarize(graph.shared[:, None])[:, 0, 0]
    marked: Bools = (fewest_shared == candidates.sizes - 2) & (candidates.missing == 0)
    return marked


def _log_odds(graph: Graph, candidates: Candidates, parameters: Parameters) -> Floats:
    """Return θ for each candidate: Eq. 7's -β, adjusted by what the graph itself shows.

    Very many hypergraphs tie for the fewest groups, so evident and larger groups get a small bonus.
    In a crowded graph, where few groups are evident, large cliques arise by chance. There a group
    pays for its size, unless evident groups usually have that size.
    """
    sizes, whole = candidates.sizes, evident(graph, candidates)
    unaccounted = np.sum((candidates.pairs.spread(whole, graph.pairs) == 0) & (graph.shared > 0))
    accounted = 3 * (whole.sum() + np.sum(graph.shared == 0) + 1)  # As if each were a triangle
    crowding = (unaccounted / (unaccounted + accounted)) ** 2
    unusual = 1 - np.bincount(sizes, whole)[sizes] / (whole.sum() + 1)
    charge = (CROWDED_SIZE_CHARGE * crowding - SIZE_BONUS) * unusual * np.log2(sizes - 1)
    bonus = 0 if parameters.missing_rate else EVIDENT_BONUS  # A lost pair makes two of one.
    log_odds: Floats = bonus * whole - charge - parameters.sparsity
    return log_odds
