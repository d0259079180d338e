"""Choosing the relation and the order that make a fact of a sentence's names.

A beam search takes the names as they were said, and puts each in a free position or sets it aside:

    score = log P(r) + sum_i log P(name_i at p_i | r, the names placed before it) + wording

A name set aside counts as one drawn at random, times `ASIDE`. Positions left free are gaps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semwire.extraction.cues import Wording
from semwire.facts import MAX_ARITY, Fact
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior

BEAM_WIDTH = 24
ASIDE = 0.003
OUT_OF_ORDER = 0.5  # What it costs, in nats, to place a name before one that was said earlier.
FEWEST_NAMES = 2


class Arrangement(NamedTuple):
    """A fact, and its share of the probability of all the arrangements that were considered."""

    fact: Fact
    probability: float


class _Draft(NamedTuple):
    score: float
    relation: int
    slots: tuple[int, ...]  # Entity numbers, or UNKNOWN.
    latest: int  # The position of the name placed last, or -1.

    @property
    def placed(self) -> int:
        return len(self.slots) - self.slots.count(UNKNOWN)


def arrangements(prior: Prior, names: Sequence[str], wording: Wording) -> list[Arrangement]:
    """Make the likeliest fact of these names, then another of those set aside, and so on."""
    entities = prior.knowledge.entities
    waiting = [entities.find(name) for name in dict.fromkeys(names) if name in entities]
    found = []
    while len(waiting) >= FEWEST_NAMES and (drafts := _search(prior, waiting, wording)):
        best = drafts[0]
        slots = tuple(None if entity == UNKNOWN else entities[entity] for entity in best.slots)
        odds = sum(math.exp(draft.score - best.score) for draft in drafts)
        found.append(
            Arrangement(Fact(prior.knowledge.relations[best.relation].name, slots), 1 / odds)
        )
        waiting = [entity for entity in waiting if entity not in best.slots]
    return found


def _search(prior: Prior, entities: list[int], wording: Wording) -> list[_Draft]:
    """Return the drafts that make a fact, best first."""
    knowledge = prior.knowledge
    aside = math.log(ASIDE / len(knowledge.entities))
    shares = prior.relation_probabilities()
    blanks = [
        _Draft(
            math.log(shares[number]) + wording.for_relation(relation),
            number,
            (UNKNOWN,) * relation.arity,
            -1,
        )
        for number, relation in enumerate(knowledge.relations)
        if relation.arity >= FEWEST_NAMES
    ]
    drafts: list[_Draft] = []
    for step, entity in enumerate(entities):
        to_come = len(entities) - step - 1
        late_starts = [blank._replace(score=blank.score + step * aside) for blank in blanks]
        placed = _placements(prior, drafts + late_starts if to_come else drafts, entity, wording)
        passed = [draft._replace(score=draft.score + aside) for draft in drafts]
        viable = (draft for draft in placed + passed if draft.placed + to_come >= FEWEST_NAMES)
        drafts = sorted(viable, reverse=True)[:BEAM_WIDTH]
    return drafts


def _placements(prior: Prior, drafts: list[_Draft], entity: int, wording: Wording) -> list[_Draft]:
    """Put an entity in each free position of each draft."""
    moves = [(d, at) for d in drafts for at, held in enumerate(d.slots) if held == UNKNOWN]
    if not moves:
        return []
    queries = Queries(
        np.array([draft.relation for draft, _ in moves], np.int32),
        np.array([(*d.slots, *[UNKNOWN] * (MAX_ARITY - len(d.slots))) for d, _ in moves], np.int32),
        np.array([at for _, at in moves], np.int32),
    )
    chances = np.concatenate([rows[:, entity].copy() for rows in prior.distributions(queries)])
    knowledge, placed = prior.knowledge, []
    for (draft, at), chance in zip(moves, chances.clip(min=1e-30).tolist(), strict=True):
        roles = knowledge.roles.get(knowledge.relations[draft.relation])
        cue = wording.for_role(knowledge.entities[entity], roles[at]) if roles else 0
        score = draft.score + math.log(chance) + cue - OUT_OF_ORDER * (at < draft.latest)
        slots = (*draft.slots[:at], entity, *draft.slots[at + 1 :])
        placed.append(_Draft(score, draft.relation, slots, at))
    return placed
