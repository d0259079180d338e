"""SBRF's own prior (Eq. 7), under which the fewest groups that explain the pairs are the best."""

import numpy as np

from semwire.arrays import Bools, Floats
from semwire.groups.candidates import Candidates
from semwire.groups.graph import Graph
from semwire.groups.posterior import Parameters


def evident(graph: Graph, candidates: Candidates) -> Bools:
    """Mark the maximal cliques that have a pair which no other maximal clique holds."""
    fewest_shared = candidates.pairs.summarize(graph.shared[:, None])[:, 0, 0]
    return np.logical_and(fewest_shared == candidates.sizes - 2, candidates.missing == 0)


def parsimonious_log_odds(graph: Graph, candidates: Candidates, parameters: Parameters) -> Floats:
    """Return θ = -β for each candidate, with a nudge that only settles ties.

    Many hypergraphs have the fewest groups. Of those, the nudge prefers evident groups whole, and
    then groups that are small or of a size that evident ones often have.
    """
    sizes, whole = candidates.sizes, evident(graph, candidates)
    how_usual = np.log1p(np.bincount(sizes, whole))[sizes]
    nudge = 0.03 * (how_usual - how_usual.max(initial=0)) + np.where(
        whole, 0.2, -0.03 * np.log(sizes)
    )
    return nudge - parameters.sparsity
