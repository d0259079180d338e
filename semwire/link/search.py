"""The search for the phrases that best explain an embedding (in place of HISR Eqs. 7-11).

It is a beam search whose beam spans all depths and relations at once. Each entry on the frontier
is a prefix with a tier of its possible next words, and has a *mass*: prior times likelihood. The
entry with most mass for its cost is scored next, so the beam is one path wide where the symbols are
clear and widens only where they leave doubt. Mass that is never explored stays in the denominator.
"""

import heapq
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.link.codebook import PERIOD
from semwire.link.lexicon import Tables
from semwire.link.likelihood import Heard, Slot, correlate, fold, subtract
from semwire.link.prefix_tree import ROOT, Nodes, branch, child_of, tier
from semwire.link.sources import GAP_TOKEN
from semwire.link.splitmix import absorb
from semwire.link.words import MAX_WORDS

_WORDS_PER_STEP = 200  # Scoring this many words costs as much as taking up a prefix.
_DROP = np.log(2e-5)  # An entry with this much less mass than its parent is not kept.
_SETTLE = np.log(2e-4)  # The search ends when no entry has this much of the finished mass.
_PAUSE = np.log(1 / 16)  # Likewise, of the mass that waits for the prior.

FINISHED, UNEXPLORED, WAITING = range(3)
"""Where mass can be: in a whole phrase, in a prefix, or in a prefix that the tree lacks."""


class Prefix(NamedTuple):
    node: int  # In the prefix tree.
    parent: int  # In the list of prefixes taken up.
    token: int
    relation: int
    depth: int  # Of the word that comes next.
    state: np.uint64


Entry = tuple[float, float, float, int, int]
"""(-priority, ln mass, ln prior, prefix, step). A step of 0 or more is the token of a child that
has yet to be taken up. Otherwise it is ~rank of the prefix's next tier."""


class Bias(NamedTuple):
    depth: float = 0.0  # If large, the search is depth-first and goes on until it has a phrase.
    gap: float = 0.0  # Added to the ln prior of a gap.


class Findings(NamedTuple):
    """Filled in by `search`, with one row for each embedding."""

    counts: Ints  # (embeddings,): phrases listed
    tokens: Ints  # (embeddings, limit, MAX_WORDS), the likeliest first
    hashes: Ints  # (embeddings, limit)
    probabilities: Floats  # (embeddings, limit): the posterior, which sums to less than 1
    waiting: Floats  # (embeddings,): the posterior of the prefixes that the tree lacks
    wanted: Ints  # (embeddings, some): the branches to those prefixes, then -1


@kernel
def search(
    tables: Tables,
    nodes: Nodes,
    positions: Ints,
    readings: Floats,
    spans: Ints,
    salts: Ints,
    efforts: Ints,
    bias: Bias,
    findings: Findings,
) -> None:
    """Search each embedding, whose symbols lie in `spans[e]`, for at most `efforts[e]` steps."""
    for e in range(len(salts)):
        first, end = spans[e, 0], spans[e, 1]
        heard = Heard(salts[e], positions[first:end], readings[first:end])
        prefixes, finished, masses = _explore(
            tables, nodes, heard, efforts[e], bias, findings.wanted[e]
        )
        total = np.logaddexp(np.logaddexp(masses[FINISHED], masses[UNEXPLORED]), masses[WAITING])
        findings.waiting[e] = np.exp(masses[WAITING] - total)
        findings.counts[e] = min(len(finished), findings.hashes.shape[1])
        for rank in range(findings.counts[e]):
            cost, parent, token = heapq.heappop(finished)
            findings.probabilities[e, rank] = np.exp(-cost - total)
            findings.hashes[e, rank] = absorb(prefixes[parent].state, tables.word_keys[token])
            while parent >= 0:
                findings.tokens[e, rank, prefixes[parent].depth] = token
                parent, token = prefixes[parent].parent, prefixes[parent].token


@kernel
def _explore(
    tables: Tables, nodes: Nodes, heard: Heard, steps: int, bias: Bias, wanted: Ints
) -> tuple[list[Prefix], list[tuple[float, int, int]], Floats]:
    """Return the prefixes taken up, a heap of finished phrases, and the ln mass by place."""
    prefixes, frontier = [Prefix(ROOT, -1, 0, 0, 0, heard.salt)], [(0.0, 0.0, 0.0, 0, ~0)]
    finished = [(0.0, 0, 0) for _ in range(0)]
    residuals = np.empty((steps + MAX_WORDS + 1, len(heard.positions)))
    for i in range(len(heard.positions)):
        residuals[0, i] = heard.readings[i, 0]
    folded = np.empty((2, tables.word_rows.shape[1]), np.float32)
    scores = np.empty(max(len(tables.word_rows), len(tables.relation_rows)), np.float32)
    masses, effort, wants = np.full(3, -np.inf), float(steps), 0
    while frontier and (effort > 0 or (bias.depth > 0 and not finished)) and wants < len(wanted):
        if -frontier[0][0] < max(masses[FINISHED] + _SETTLE, masses[WAITING] + _PAUSE):
            break
        _, mass, log_prior, at, step = heapq.heappop(frontier)
        effort -= 1
        if step >= 0:
            parent = prefixes[at]
            node = child_of(nodes, branch(parent.node, step))
            if node < 0:
                wanted[wants], wants = branch(parent.node, step), wants + 1
                masses[WAITING] = np.logaddexp(masses[WAITING], mass)
                continue
            key = tables.word_keys[step] if parent.depth else tables.relation_keys[step]
            row = tables.word_rows[step] if parent.depth else tables.relation_rows[step]
            subtract(heard, _slot(tables, parent), row, residuals[at], residuals[len(prefixes)])
            relation = parent.relation if parent.depth else step
            prefixes.append(
                Prefix(node, at, step, relation, parent.depth + 1, absorb(parent.state, key))
            )
            at, step = len(prefixes) - 1, ~0

        prefix = prefixes[at]
        rows = tables.word_rows if prefix.depth else tables.relation_rows
        tokens, log_priors, later_share, later_size = tier(nodes, prefix.node, ~step, len(rows))
        effort -= len(tokens) / _WORDS_PER_STEP
        constant = fold(heard, _slot(tables, prefix), residuals[at], folded)
        correlate(folded, rows, tokens, scores)
        is_last = prefix.depth == tables.arities[prefix.relation]
        floor = -np.inf if bias.depth > 0 else max(mass, masses[FINISHED]) + _DROP
        light = 0.0
        for i in range(len(tokens)):
            token = np.int64(tokens[i]).item()
            prior = log_prior + log_priors[i] + bias.gap * (prefix.depth > 0 and token == GAP_TOKEN)
            child = prior + constant + scores[i]
            if child <= floor:
                light += np.exp(np.float32(child - floor)) if child > floor - 6 else 0.0
            elif is_last:
                heapq.heappush(finished, (-child, at, token))
                masses[FINISHED] = np.logaddexp(masses[FINISHED], child)
            else:
                priority = child + bias.depth * (prefix.depth + 1)
                heapq.heappush(frontier, (-priority, child, prior, at, token))
        masses[UNEXPLORED] = np.logaddexp(masses[UNEXPLORED], floor + np.log(light))
        if later_size:
            later = mass + np.log(later_share)
            priority = later - np.log(1 + later_size / _WORDS_PER_STEP)
            heapq.heappush(frontier, (-priority, later, log_prior, at, step - len(tokens)))
    masses[UNEXPLORED] = _with_mass_of(frontier, masses[UNEXPLORED])
    return prefixes, finished, masses


@kernel
def _with_mass_of(frontier: list[Entry], mass: float) -> float:
    for entry in frontier:
        mass = np.logaddexp(mass, entry[1])
    return mass


@kernel
def _slot(tables: Tables, prefix: Prefix) -> Slot:
    """The term that follows a prefix. Learned symbols cannot be read until there is a relation."""
    first_position = 0 if prefix.depth else tables.word_rows.shape[1] - PERIOD
    learned = tables.learned_symbols[prefix.relation]
    return Slot(prefix.state, learned, first_position, tables.powers[prefix.relation, prefix.depth])
