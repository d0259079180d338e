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
from semwire.link.lexicon import Tables
from semwire.link.likelihood import Heard, correlate, fold, without_term
from semwire.link.prefix_tree import ROOT, Nodes, branch, child_of
from semwire.link.splitmix import absorb

_FIRST_TIER = 24  # Words. Each later tier is six times longer, and the unlisted words come last.
_WORDS_PER_STEP = 400  # Scoring this many words costs as much as taking up a prefix.
_DROP = np.log(1e-5)  # An entry with this much less mass than its parent is not kept.
_SETTLE = np.log(1e-3)  # The search ends when no entry has this much of the finished mass.
_PAUSE = np.log(1 / 16)  # Likewise, of the mass that waits for the prior.


class Prefix(NamedTuple):
    node: int  # In the prefix tree.
    parent: int  # In the list of prefixes taken up.
    token: int
    relation: int
    depth: int  # Of the word that comes next.
    state: np.uint64
    log_prior: float


class Findings(NamedTuple):
    """Filled in by `search`, with one row for each embedding."""

    counts: Ints  # (embeddings,): phrases found
    tokens: Ints  # (embeddings, limit, MAX_WORDS), the likeliest first
    hashes: Ints  # (embeddings, limit)
    probabilities: Floats  # (embeddings, limit): the posterior, which sums to less than 1
    waiting: Floats  # (embeddings,): the posterior of the prefixes that the tree lacks
    wanted: Ints  # (embeddings, some): the branches to those prefixes, then -1


@kernel
def search(
    tables: Tables,
    nodes: Nodes,
    symbols: tuple[Ints, Floats, Floats, Floats],
    spans: Ints,
    salts: Ints,
    efforts: Floats,
    depth_bonus: float,
    findings: Findings,
) -> None:
    """Search each embedding, whose symbols lie in `spans[e]`, for at most `efforts[e]` steps.

    A large `depth_bonus` makes the search depth-first, and go on until it finishes a phrase.
    """
    offsets, values, gains, variances = symbols
    for e in range(len(salts)):
        own = slice(spans[e, 0], spans[e, 1])
        heard = Heard(salts[e], offsets[own], values[own], gains[own], variances[own])
        prefixes, finished, total, waiting = _explore(
            tables, nodes, heard, efforts[e], depth_bonus, findings.wanted[e]
        )
        findings.waiting[e] = np.exp(waiting - total)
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
    tables: Tables, nodes: Nodes, heard: Heard, effort: float, depth_bonus: float, wanted: Ints
) -> tuple[list[Prefix], list[tuple[float, int, int]], float, float]:
    """Return the prefixes taken up, a heap of finished phrases, ln of all mass and of the waiting.

    A frontier entry is (-priority, ln mass, ln prior, prefix, step). A step of 0 or more is the
    token of a child that has yet to be taken up. Otherwise it is ~rank of the prefix's next tier.
    """
    prefixes, residuals = [Prefix(ROOT, -1, 0, 0, 0, heard.salt, 0.0)], [heard.values]
    frontier = [(0.0, 0.0, 0.0, 0, ~0)]
    finished = [(0.0, 0, 0) for _ in range(0)]
    found = dropped = waiting = -np.inf
    wants = 0
    while frontier and (effort > 0 or (depth_bonus > 0 and not finished)) and wants < len(wanted):
        if -frontier[0][0] < max(found + _SETTLE, waiting + _PAUSE):
            break
        _, mass, log_prior, at, step = heapq.heappop(frontier)
        effort -= 1
        if step >= 0:
            node = child_of(nodes, branch(prefixes[at].node, step))
            if node < 0:
                wanted[wants], wants = branch(prefixes[at].node, step), wants + 1
                waiting = np.logaddexp(waiting, mass)
                continue
            prefix, residual = _take_up(tables, heard, prefixes[at], residuals[at], step)
            prefixes.append(Prefix(node, at, step, prefix[0], prefix[1], prefix[2], log_prior))
            residuals.append(residual)
            at, step = len(prefixes) - 1, ~0

        node, _, _, relation, depth, state, log_prior = prefixes[at]
        rows = tables.word_rows if depth else tables.relation_rows
        tokens, log_priors, tail, next_size = _tier(nodes, node, ~step, len(rows))
        effort -= len(tokens) / _WORDS_PER_STEP
        constant, folded = fold(tables, heard, residuals[at], relation, depth, state)
        scores, floor = correlate(folded, rows, tokens), max(mass, found) + _DROP
        floor = -np.inf if depth_bonus > 0 else floor
        is_last, light = depth == tables.arities[relation], 0.0
        for i, token in enumerate(tokens):
            child = log_prior + log_priors[i] + constant + scores[i]
            if child <= floor:
                light += np.exp(child - floor) if child > floor - 12 else 0.0
            elif is_last:
                heapq.heappush(finished, (-child, at, np.int64(token)))
                found = np.logaddexp(found, child) if child > found - 5 else found
            else:
                priority = child + depth_bonus * (depth + 1)
                heapq.heappush(
                    frontier, (-priority, child, log_prior + log_priors[i], at, np.int64(token))
                )
        dropped = np.logaddexp(dropped, floor + np.log(light))
        if next_size:
            later = mass + np.log(tail)
            priority = later - np.log(1 + next_size / _WORDS_PER_STEP)
            heapq.heappush(frontier, (-priority, later, log_prior, at, step - len(tokens)))
    return (
        prefixes,
        finished,
        _log_total(frontier, finished, np.logaddexp(dropped, waiting)),
        waiting,
    )


@kernel
def _take_up(
    tables: Tables, heard: Heard, parent: Prefix, residual: Floats, token: int
) -> tuple[tuple[int, int, np.uint64], Floats]:
    """The relation, depth and hash of the prefix that `token` makes, and what it leaves unexplained."""
    depth = parent.depth
    relation = parent.relation if depth else token
    key = tables.word_keys[token] if depth else tables.relation_keys[token]
    row = tables.word_rows[token] if depth else tables.relation_rows[token]
    left = without_term(tables, heard, residual, relation, depth, parent.state, row)
    return (relation, depth + 1, absorb(parent.state, key)), left


@kernel
def _tier(nodes: Nodes, node: int, rank: int, words: int) -> tuple[Ints, Floats, float, int]:
    """The tier that starts at `rank`: its tokens and their ln priors.

    Then the share of the probability from `rank` on that lies past it, and the next tier's size.
    """
    first, end = nodes.starts[node] + rank, nodes.starts[node + 1]
    unlisted = words - (end - nodes.starts[node])
    if first < end:
        stop = min(end, first + max(_FIRST_TIER, 5 * rank))
        later = nodes.tails[stop] if stop < end else nodes.rest[node]
        next_size = min(end - stop, 5 * (stop - nodes.starts[node])) if stop < end else unlisted
        share = float(later) / nodes.tails[first]
        return nodes.tokens[first:stop], nodes.log_probabilities[first:stop], share, next_size
    tokens, log_priors = np.empty(words, np.int32), np.empty(words, np.float32)
    each = np.log(nodes.rest[node] / unlisted)
    for token in range(words):
        tokens[token], log_priors[token] = token, each
    for edge in range(nodes.starts[node], end):
        log_priors[nodes.tokens[edge]] = -np.inf
    return tokens, log_priors, 0.0, 0


@kernel
def _log_total(
    frontier: list[tuple[float, float, float, int, int]],
    finished: list[tuple[float, int, int]],
    other: float,
) -> float:
    masses = [entry[1] for entry in frontier]
    masses.append(other)
    for entry in finished:
        masses.append(-entry[0])
    most, total = max(masses), 0.0
    for mass in masses:
        total += np.exp(mass - most)
    return float(most + np.log(total))
