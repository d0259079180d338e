"""Completion (HISR Eqs. 45-46): the likeliest facts that fit a query with gaps."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import Fact, Relation
from semwire.inference.exclusion import rule_out, rule_out_answers
from semwire.inference.gap_search import Draft, GapSearch, distributions, run
from semwire.inference.prediction import UNKNOWN
from semwire.inference.prior import Prior
from semwire.inference.stored import matching, supporting
from semwire.wording import counted, did_you_mean

MIN_WIDTH = 16
"""With several gaps, at least this many partial facts are followed."""
MAX_STEPS = 50_000
"""The most that one call may ask of the prior. A query with one gap is one step."""
SUPPORTING_FACTS = 3


class Query(NamedTuple):
    """A fact with gaps. With no relation, that is inferred too."""

    relation: str | None
    entities: tuple[str | None, ...]
    exclude: Collection[str] = ()

    @property
    def gaps(self) -> list[int]:
        return [at for at, name in enumerate(self.entities) if name is None]


class Candidate(NamedTuple):
    """`probability` is that of this fact, given that the next one seen fits the query."""

    fact: Fact
    probability: float
    known: bool


class Completer:
    """Completes queries with a prior. An unknown entity in a query gives no evidence.

    >>> from semwire.knowledge.base import KnowledgeBase
    >>> knowledge = KnowledgeBase.of([Fact("capital", ("Peru", "Lima"))], names=["Quito"])
    >>> [[best]] = Completer(Prior(knowledge)).complete([Query("capital", ("Peru", None))], 1)
    >>> print(best.fact, best.known)
    capital(Peru, Lima) True
    """

    def __init__(self, prior: Prior) -> None:
        self.prior = prior
        self.knowledge = prior.knowledge

    def complete(self, queries: Sequence[Query], top_k: int = 10) -> list[list[Candidate]]:
        """List each query's candidates: the stored matches, then the others, each best first."""
        relations = [self._relations_for(query) for query in queries]
        steps = sum(_steps(q, len(r), top_k) for q, r in zip(queries, relations, strict=True))
        if steps > MAX_STEPS:
            raise TooLargeError(
                f"these queries take {steps:,} steps, over the limit of {MAX_STEPS:,}: "
                "ask fewer at once, leave fewer gaps or lower top_k"
            )
        return self._complete(queries, relations, top_k)

    def fill(self, facts: Sequence[Fact]) -> list[Candidate | None]:
        """Return each fact's best candidate, or None if it has no gap or no known relation."""
        known = self.knowledge.relations
        asked = [fact for fact in dict.fromkeys(facts) if fact.gaps and fact.signature in known]
        relations = [[known.find(fact.signature)] for fact in asked]
        answers = self._complete([Query(*fact) for fact in asked], relations, top_k=1)
        best = {fact: found[0] for fact, found in zip(asked, answers, strict=True) if found}
        return [best.get(fact) for fact in facts]

    def support(self, query: Query, candidate: Candidate) -> list[Fact]:
        """The stored facts that tie what a candidate filled in most closely to the rest of it."""
        slots = self._numbers(candidate.fact.entities)
        guessed = {slots[gap] for gap in query.gaps} or set(slots) - {UNKNOWN}
        rows = supporting(self.prior.index, guessed, set(slots) - {UNKNOWN}, SUPPORTING_FACTS)
        return [self.knowledge.fact(row) for row in rows]

    def _complete(
        self, queries: Sequence[Query], relations: list[list[int]], top_k: int
    ) -> list[list[Candidate]]:
        searches = [self._search(q, r, top_k) for q, r in zip(queries, relations, strict=True)]
        run(self.prior, searches)
        return [
            [self._candidate(query, draft) for draft in search.drafts[:top_k]]
            for query, search in zip(queries, searches, strict=True)
        ]

    def _relations_for(self, query: Query) -> list[int]:
        """The relations that a query may be of. It is an error if there is none."""
        known, arity = self.knowledge.relations, len(query.entities)
        if query.relation is None:
            if fitting := [at for at, relation in enumerate(known) if relation.arity == arity]:
                return fitting
            raise InvalidInputError(f"no known relation has {counted(arity, 'slot')}")
        if (number := known.find(Relation(query.relation, arity))) != UNKNOWN:
            return [number]
        if arities := [str(other.arity) for other in known if other.name == query.relation]:
            raise InvalidInputError(
                f"the relation {query.relation!r} has {' or '.join(arities)} slots, not {arity}"
            )
        hint = did_you_mean(query.relation, (relation.name for relation in known))
        raise InvalidInputError(f"the relation {query.relation!r} is unknown.{hint}")

    def _search(self, query: Query, relations: list[int], top_k: int) -> GapSearch:
        slots, gaps = self._numbers(query.entities), query.gaps
        excluded = [number for number in self._numbers(query.exclude) if number != UNKNOWN]
        rule = partial(rule_out, names=excluded)
        has_strangers, drafts = slots.count(UNKNOWN) > len(gaps), []
        for relation, probability in zip(relations, self._weigh(relations, slots), strict=True):
            stored = matching(self.prior.index, relation, slots)[: 0 if has_strangers else None]
            if len(gaps) == len(relations) == 1:
                rule = partial(rule_out_answers, names=excluded, stored=stored[:, gaps[0]].tolist())
            if excluded and len(stored):
                stored = stored[~np.isin(stored[:, gaps], excluded).any(axis=1)]
            drafts.append(Draft(probability, relation, slots, stored if len(stored) else None))
        drafts.sort(key=lambda draft: (draft.stored is None, -draft.probability))
        width = _width(query, len(relations), top_k)
        return GapSearch(drafts[:width], gaps, rule, width)

    def _weigh(self, relations: list[int], slots: tuple[int, ...]) -> list[float]:
        """P(relation | known slots), by Bayes' rule and the chain rule over those slots."""
        if len(relations) == 1:
            return [1.0]
        weights = np.log(self.prior.relation_probabilities()[relations])
        for position, entity in enumerate(slots):
            if entity != UNKNOWN:
                asked = [(relation, slots[:position], position) for relation in relations]
                chances = [float(row[entity]) for row in distributions(self.prior, asked)]
                weights += np.log(np.maximum(chances, 1e-30))
        weights = np.exp(weights - weights.max())
        shares: list[float] = (weights / weights.sum()).tolist()
        return shares

    def _numbers(self, names: Collection[str | None]) -> tuple[int, ...]:
        return tuple(self.knowledge.entities.find(name or "") for name in names)

    def _candidate(self, query: Query, draft: Draft) -> Candidate:
        names = self.knowledge.entities.names
        entities = [name or names[at] for name, at in zip(query.entities, draft.slots, strict=True)]
        fact = Fact(self.knowledge.relations[draft.relation].name, tuple(entities))
        return Candidate(fact, draft.probability, draft.stored is not None)


def _width(query: Query, relations: int, top_k: int) -> int:
    return top_k if len(query.gaps) <= 1 and relations == 1 else max(top_k, MIN_WIDTH)


def _steps(query: Query, relations: int, top_k: int) -> int:
    """About how many distributions the prior works out for a query."""
    to_weigh = relations * len(query.entities) if relations > 1 else 1
    return to_weigh + max(0, len(query.gaps) - 1) * _width(query, relations, top_k)
