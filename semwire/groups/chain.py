"""One run of the sampler: from a greedy start to probabilities and the best hypergraph."""

import time
from typing import NamedTuple

import numpy as np

from semwire.arrays import Bools, Floats, Ints
from semwire.groups.moves import add_or_remove
from semwire.groups.posterior import Posterior
from semwire.groups.sampler import Sampler

FROZEN = 1e-9
"""A temperature at which only improvements are accepted."""


class Run(NamedTuple):
    """Each array of groups lists the posterior's candidates, then the graph's pairs."""

    probabilities: Floats  # (groups,) that each is in the hypergraph
    mode: Bools  # (groups,) the last state, which cooling makes the most probable found (Eq. 4)
    log_posteriors: list[float]  # After each sweep, relative to the start
    hyperedges: list[float]  # How many there were after each sweep
    acceptances: Floats  # α for each proposal of the last sweep at temperature 1
    finished: bool


def greedy(posterior: Posterior) -> Ints:
    """Take each candidate that raises the posterior, best first, then drop the redundant ones."""
    pairs, weights = posterior.pairs, posterior.pair_weights
    mean_gains = pairs.summarize(weights[:, 1:2] - weights[:, :1])[:, 1, 0]
    order = np.argsort(-posterior.first_copy - mean_gains * pairs.sizes, kind="stable")
    sampler = Sampler(posterior, np.zeros(len(order), np.int32), np.random.default_rng(0))
    sampler.sweep(add_or_remove(order), FROZEN)
    # A group that is present is offered for removal only half the time.
    sampler.sweep(add_or_remove(order[sampler.copies[order] > 0][::-1].repeat(8)), FROZEN)
    return sampler.copies


def run_chain(
    posterior: Posterior,
    moves: Ints,
    rng: np.random.Generator,
    deadline: float,
    sweeps: int = 0,
    cooling: int = 0,
) -> Run:
    """Sample for `sweeps`, of which the first fifth are not counted, then cool for `cooling`."""
    sampler = Sampler(posterior, greedy(posterior), rng)
    temperatures = [1.0] * sweeps + np.maximum(np.linspace(1, -0.15, cooling), FROZEN).tolist()
    probabilities = np.append(sampler.chances(), sampler.pair_chances())
    log_posteriors, hyperedges = [], []
    acceptances: Floats = np.zeros(0)
    for sweep, temperature in enumerate(temperatures):
        if time.monotonic() > deadline:
            break
        latest = sampler.sweep(moves, temperature)
        pair_chances = sampler.pair_chances()
        log_posteriors.append(sampler.log_posterior)
        hyperedges.append(float(np.count_nonzero(sampler.copies) + pair_chances.sum()))
        if sweep < sweeps:
            acceptances = latest
        if sweeps // 5 <= sweep < sweeps:
            chances = np.append(sampler.chances(), pair_chances)
            probabilities += (chances - probabilities) / (sweep + 1 - sweeps // 5)
    mode = np.append(sampler.copies > 0, sampler.pair_chances() > 0.5)
    finished = len(log_posteriors) == len(temperatures)
    return Run(probabilities, mode, log_posteriors, hyperedges, acceptances, finished)


def consensus(probabilities: Floats) -> Bools:
    """Choose the groups that have the highest expected Jaccard similarity to the truth.

    Those are the k most probable, for the k with the best ratio of expected hits to expected union.

    >>> consensus(np.array([0.9, 0.1, 0.45]))
    array([ True, False,  True])
    """
    order = np.argsort(-probabilities, kind="stable")
    hits = np.cumsum(probabilities[order])
    unions = hits[-1] + np.arange(1, len(hits) + 1) - hits
    chosen = np.zeros(len(order), np.bool_)
    chosen[order[: np.argmax(hits / unions) + 1]] = True
    return chosen
