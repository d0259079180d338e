"""The facts that training learns from, and those that it holds out to tune and calibrate on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self, cast

import numpy as np

from semwire.arrays import Bools, Ints
from semwire.facts import MAX_ARITY, Fact, Relation
from semwire.inference.index import incidences, runs
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.knowledge.base import FactTable, KnowledgeBase, Watcher
from semwire.knowledge.vocabulary import Vocabulary

HELD_OUT_SHARE = 0.1
MIN_VALID, MAX_HELD_OUT = 100, 20_000


@dataclass(frozen=True)
class Cases:
    """Queries with their answers."""

    queries: Queries
    answers: Ints  # (queries,) int32
    facts: Ints  # (queries,) the place of the fact that each was made from

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*((*part.queries, part.answers, part.facts) for part in parts), strict=True)
        relations, slots, positions, answers, facts = map(np.concatenate, columns)
        return cls(Queries(relations, slots, positions), answers, facts)

    def __getitem__(self, which: slice | Ints | Bools) -> "Cases":
        queries = Queries(*(column[which] for column in self.queries))
        return Cases(queries, self.answers[which], self.facts[which])


class Sample(NamedTuple):
    """Some facts, as numbers."""

    relations: Ints  # (facts,) int32
    slots: Ints  # (facts, MAX_ARITY) int32, UNKNOWN past the arity

    @classmethod
    def of_rows(cls, table: FactTable, rows: Ints) -> Self:
        slots = np.full((len(rows), MAX_ARITY), UNKNOWN, np.int32)
        owners, positions, members = incidences(table, rows)
        slots[owners, positions] = members
        return cls(table.relations[rows], slots)

    def cases(self, shown: Ints) -> Cases:
        """Ask for every slot of every fact, showing the slots in a bit mask for each query."""
        facts, positions = runs(np.count_nonzero(self.slots != UNKNOWN, axis=1))
        visible = (shown & ~(1 << positions))[:, None] >> np.arange(MAX_ARITY) & 1
        slots = np.where(visible, self.slots[facts], UNKNOWN).astype(np.int32)
        queries = Queries(self.relations[facts], slots, positions.astype(np.int32))
        return Cases(queries, self.slots[facts, positions], facts)

    def completions(self) -> Cases:
        """Ask for each slot given all the others."""
        return self.cases(np.array(-1))

    def prefixes(self) -> Cases:
        """Ask for each slot given those before it, as the decoder does."""
        return self.cases((1 << np.nonzero(self.slots != UNKNOWN)[1]) - 1)

    def mixed(self, rng: np.random.Generator, prefixes: float, subsets: float) -> Cases:
        """Ask for each slot once: at these rates given a prefix or a random subset, else all."""
        positions = np.nonzero(self.slots != UNKNOWN)[1]
        draws, subset = (
            rng.random(len(positions)),
            rng.integers(1 << MAX_ARITY, size=len(positions)),
        )
        kinds = [draws < prefixes, draws < prefixes + subsets]
        return self.cases(np.select(kinds, [(1 << positions) - 1, subset], -1))


@dataclass
class Split:
    """A frozen view of a knowledge base that lacks the held-out facts but declares their names."""

    entities: Vocabulary[str]
    relations: Vocabulary[Relation]
    table: FactTable
    held_out: Sample
    watchers: list[Watcher] = field(default_factory=list)

    @classmethod
    def of(cls, knowledge: KnowledgeBase, valid: Iterable[Fact], rng: np.random.Generator) -> Self:
        """Hold out `valid`, or some stored sightings if too few of its facts are usable."""
        table, entities = knowledge.table, Vocabulary(knowledge.entities)
        usable = [f for f in valid if f.signature in knowledge.relations and not f.gaps]
        sightings = int(table.counts.sum())
        size = min(int(HELD_OUT_SHARE * sightings), MAX_HELD_OUT)
        if usable and len(usable) >= min(size, MIN_VALID):
            chosen = [usable[at] for at in rng.permutation(len(usable))[:MAX_HELD_OUT]]
            slots = np.full((len(chosen), MAX_ARITY), UNKNOWN, np.int32)
            for row, fact in zip(slots, chosen, strict=True):
                row[: len(fact.entities)] = [entities.add(cast(str, n)) for n in fact.entities]
            relations = [knowledge.relations.find(fact.signature) for fact in chosen]
            held_out = Sample(np.array(relations, np.int32), slots)
        else:
            drawn = rng.choice(sightings, size, replace=False)
            rows = np.searchsorted(table.counts.cumsum(), drawn, side="right")
            held_out = Sample.of_rows(table, rows)
            table = table._replace(counts=table.counts - np.bincount(rows, None, len(table.counts)))
        return cls(entities, knowledge.relations, table, held_out)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Draw stored rows at random: each as often as it was seen, if `count` allows."""
        sightings = int(self.table.counts.sum())
        drawn = rng.choice(sightings, min(count, sightings), replace=False)
        return np.searchsorted(self.table.counts.cumsum(), drawn, side="right")
