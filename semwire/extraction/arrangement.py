"""Choosing the relations and the order that make facts of a sentence's names.

A beam search takes the names as they were said. Each goes in a free position of the current fact,
starts the next fact, or is set aside. A fact scores

    log P(r) + sum_i log P(name_i at p_i | r, the names placed before it) + cues from the wording

and a name set aside counts as one drawn at random, times `ASIDE`. Free positions end as gaps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semwire.extraction.cues import relation_cue, role_cue
from semwire.facts import MAX_ARITY, Fact
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior

BEAM_WIDTH = 24
FEWEST_NAMES = 2
ASIDE = 0.001
NO_PRECEDENT = 1e-4
OUT_OF_ORDER = 0.5  # What it costs, in nats, to place a name before one that was said earlier,
ANOTHER_FACT = 4.0  # and to start another fact in the same sentence.


class Said(NamedTuple):
    """An entity's number, and the words just before its name."""

    entity: int
    cues: Sequence[str]


class Arrangement(NamedTuple):
    """A fact, and the share of the readings of its sentence that agree on it, by probability."""

    fact: Fact
    probability: float


Numbered = tuple[int, tuple[int, ...]]
"""A fact as a relation's number and its slots, which hold entity numbers or UNKNOWN."""


class _Draft(NamedTuple):
    """A reading of the names so far: the fact being filled, after those that are finished."""

    score: float
    relation: int = -1
    slots: tuple[int, ...] = ()
    latest: int = -1  # The position that was filled last.
    finished: tuple[Numbered, ...] = ()

    @property
    def placed(self) -> int:
        return len(self.slots) - self.slots.count(UNKNOWN)

    @property
    def may_end(self) -> bool:
        return not self.slots or self.placed >= FEWEST_NAMES

    @property
    def facts(self) -> tuple[Numbered, ...]:
        return (*self.finished, (self.relation, self.slots)) if self.slots else self.finished


def arrangements(prior: Prior, names: Sequence[Said], words: Sequence[str]) -> list[Arrangement]:
    """Return the facts of the likeliest reading of a sentence's names, given its other words."""
    if len({said.entity for said in names}) < FEWEST_NAMES:
        return []
    knowledge, drafts = prior.knowledge, _search(prior, names, words)
    weights = np.exp([draft.score - drafts[0].score for draft in drafts])
    found = []
    for relation, slots in dict.fromkeys(drafts[0].facts):
        entities = tuple(None if held == UNKNOWN else knowledge.entities[held] for held in slots)
        agreeing = [(relation, slots) in draft.facts for draft in drafts]
        probability = float(weights[agreeing].sum() / weights.sum())
        found.append(Arrangement(Fact(knowledge.relations[relation].name, entities), probability))
    return found


def _search(prior: Prior, names: Sequence[Said], words: Sequence[str]) -> list[_Draft]:
    """Return whole readings, best first."""
    aside = math.log(ASIDE / len(prior.knowledge.entities))
    shares = prior.relation_probabilities()
    blanks = [
        _Draft(math.log(shares[at]) + relation_cue(name, words), at, (UNKNOWN,) * arity)
        for at, (name, arity) in enumerate(prior.knowledge.relations)
        if arity >= FEWEST_NAMES
    ]
    drafts = [_Draft(0)]
    for said in names:
        ended = next(draft for draft in drafts if draft.may_end)
        start = ended.score - ANOTHER_FACT * bool(ended.facts)
        fresh = [b._replace(score=b.score + start, finished=ended.facts) for b in blanks]
        passed = [draft._replace(score=draft.score + aside) for draft in drafts]
        ranked = sorted(_placements(prior, drafts + fresh, said) + passed, reverse=True)
        whole = [draft for draft in ranked if draft.may_end][: BEAM_WIDTH // 2]
        begun = [draft for draft in ranked if not draft.may_end][: BEAM_WIDTH // 2]
        drafts = whole + begun
    return [draft for draft in drafts if draft.may_end]


def _placements(prior: Prior, drafts: list[_Draft], said: Said) -> list[_Draft]:
    """Put a name in each free position of each draft."""
    moves = [(d, at) for d in drafts for at, held in enumerate(d.slots) if held == UNKNOWN]
    knowledge, placed = prior.knowledge, []
    for (draft, at), chance in zip(moves, _chances(prior, moves, said.entity), strict=True):
        roles = knowledge.roles.get(knowledge.relations[draft.relation])
        cue = role_cue(roles[at], said.cues) if roles else 0
        score = draft.score + math.log(chance) + cue - OUT_OF_ORDER * (at < draft.latest)
        slots = (*draft.slots[:at], said.entity, *draft.slots[at + 1 :])
        placed.append(draft._replace(score=score, slots=slots, latest=at))
    return placed


def _chances(prior: Prior, moves: list[tuple[_Draft, int]], entity: int) -> list[float]:
    """How likely an entity is at each of these positions of these drafts.

    A briefly trained prior overrates an entity in a role that it never held. So the prior has
    half the say, beside the entity's record in that role.
    """
    chances = np.array([_record(prior, entity, draft.relation, at) for draft, at in moves])
    begun = [index for index, (draft, _) in enumerate(moves) if draft.placed]
    if begun:
        queries = Queries(
            np.array([moves[index][0].relation for index in begun], np.int32),
            np.full((len(begun), MAX_ARITY), UNKNOWN, np.int32),
            np.array([moves[index][1] for index in begun], np.int32),
        )
        for slots, index in zip(queries.slots, begun, strict=True):
            slots[: len(moves[index][0].slots)] = moves[index][0].slots
        beliefs = np.concatenate([rows[:, entity].copy() for rows in prior.distributions(queries)])
        chances[begun] = np.sqrt(chances[begun] * beliefs.clip(min=1e-30))
    return list(chances.tolist())


def _record(prior: Prior, entity: int, relation: int, position: int) -> float:
    """An entity's share of a role, or for a newcomer its part of Good and Turing's estimate.

    Newcomers are of two kinds, counted apart: those with no facts, and those from other roles.
    """
    counts, degrees = prior.index.role_counts(relation, position), prior.index.degrees
    total = float(counts.sum()) + 1
    if counts[entity]:
        return float(counts[entity]) / total
    precedents = np.count_nonzero((degrees[counts == 1] > 1) == (degrees[entity] > 0))
    return (int(precedents) + NO_PRECEDENT) / total / len(counts)
