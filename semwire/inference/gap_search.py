"""Fills the gaps of a query from left to right, keeping the likeliest partial facts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.facts import MAX_ARITY
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior
from semwire.inference.ranking import rank


class Draft(NamedTuple):
    """A fact with some of its gaps filled."""

    probability: float
    relation: int
    slots: tuple[int, ...]
    stored: Ints | None  # (facts, arity): the stored facts that it may yet become, if any


@dataclass
class GapSearch:
    """Drafts of stored facts never compete with the others: `width` of each kind are kept."""

    drafts: list[Draft]
    gaps: Sequence[int]
    rule_out: Callable[[Floats], None]  # Takes the excluded names out of a distribution.
    width: int

    def extend(self, gap: int, distributions: Iterator[Floats]) -> None:
        """Fill one gap, given a distribution over the names for each draft."""
        stored: list[Draft] = []
        rows = []
        for draft, row in zip(self.drafts, distributions, strict=False):
            self.rule_out(row)
            if draft.stored is not None:
                entities = np.unique(draft.stored[:, gap])
                for entity in entities[np.argsort(-row[entities])[: self.width]].tolist():
                    facts = draft.stored[draft.stored[:, gap] == entity]
                    chance = draft.probability * float(row[entity])
                    stored.append(_filled(draft, gap, entity, chance, facts))
                row[entities] = 0
            best = rank(row[None], self.width, floor=0.01 * row.max() / self.width)
            if len(best.columns) < self.width:  # The floor is only a short cut.
                best = rank(row[None], self.width)
            rows.append((best.values.astype(np.float64) * draft.probability, best.columns))
        parents = np.repeat(np.arange(len(rows)), [len(entities) for _, entities in rows])
        chances, entities = map(np.concatenate, zip(*rows, strict=True))
        kept = np.argsort(-chances, kind="stable")[: self.width]
        picks = zip(*(part[kept].tolist() for part in (parents, entities, chances)), strict=True)
        others = [_filled(self.drafts[at], gap, entity, p, None) for at, entity, p in picks]
        self.drafts = sorted(stored, key=lambda draft: -draft.probability)[: self.width] + others


def run(prior: Prior, searches: Sequence[GapSearch]) -> None:
    """Finish the searches side by side, so that the prior works on whole batches."""
    for step in range(max((len(search.gaps) for search in searches), default=0)):
        active = [search for search in searches if search.drafts and step < len(search.gaps)]
        asked = [
            (d.relation, d.slots, search.gaps[step]) for search in active for d in search.drafts
        ]
        rows = distributions(prior, asked)
        for search in active:
            search.extend(search.gaps[step], islice(rows, len(search.drafts)))


def distributions(
    prior: Prior, asked: Sequence[tuple[int, tuple[int, ...], int]]
) -> Iterator[Floats]:
    """Yield the probability of every name, for each relation, its slots and a position."""
    if asked:
        relations, slots, positions = zip(*asked, strict=True)
        padded = [row + (UNKNOWN,) * (MAX_ARITY - len(row)) for row in slots]
        for matrix in prior.distributions(Queries(*map(np.array, (relations, padded, positions)))):
            yield from matrix


def _filled(draft: Draft, gap: int, entity: int, probability: float, stored: Ints | None) -> Draft:
    slots = (*draft.slots[:gap], entity, *draft.slots[gap + 1 :])
    return Draft(min(probability, 1.0), draft.relation, slots, stored)
