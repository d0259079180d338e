"""The steps from a batch of queries to a probability for every name."""

from collections.abc import Iterator

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.facts import MAX_ARITY
from semwire.inference.analogy import find_analogies
from semwire.inference.combiner import corrections
from semwire.inference.evidence import MATCHES, VOTE, gather_evidence
from semwire.inference.index import Index
from semwire.inference.model import Model
from semwire.inference.network import first_rows
from semwire.inference.opinions import Opinions
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.roles import Roles
from semwire.inference.scorer import Scorer
from semwire.inference.shortlist import CROWD, Shortlist
from semwire.inference.tallies import Tallies

MIN_RELATION_FACTS = 16
"""A rarer relation keeps the first guess: the combiner would be as sure as on the common ones."""
BATCH_CELLS = 1 << 20
"""Queries are taken a few at a time, so that a (queries, entities) matrix stays in the cache."""


class Judge:
    """One model, read against one live index."""

    def __init__(self, index: Index, model: Model) -> None:
        self.index, self.model = index, model
        self._roles = Roles(index)
        self._trained_as = {relation: at for at, relation in enumerate(model.relations)}
        self._first_roles = first_rows(model.relations)
        numbers = np.array([index.source.entities.find(name) for name in model.entities], np.int64)
        first_pairs = first_rows(model.relations, power=2)
        self._scorer = Scorer(model.scorer, numbers, first_pairs) if model.scorer else None

    def batches(self, queries: Queries) -> Iterator[Queries]:
        """Cut queries into batches for the methods below, blank at the gap and past the arity."""
        size = int(np.clip(BATCH_CELLS // max(len(self.index.degrees), 1), 1, 64))
        for start in range(0, len(queries.relations), size):
            relations, slots, positions = (
                np.array(column[start : start + size], np.int32, order="C") for column in queries
            )
            slots[np.arange(MAX_ARITY) >= self._look_up(relations)[1][:, None]] = UNKNOWN
            slots[np.arange(len(slots)), positions] = UNKNOWN
            yield Queries(relations, slots, positions)

    def probabilities(self, queries: Queries) -> Floats:
        """Return each query's distribution over all names. Shape: (queries, entities)."""
        opinions, shortlist, roles = self.prepare(queries)
        listed, bulks = shortlist.guesses, shortlist.bulk_guesses
        if self.model.combiner:
            inputs = shortlist.features, shortlist.owners, shortlist.query_features, roles
            for_listed, for_bulks = corrections(self.model.combiner, *inputs)
            trusted = self.index.relation_counts[queries.relations] >= MIN_RELATION_FACTS
            listed = listed * np.exp(for_listed * trusted[shortlist.owners])
            bulks = bulks * np.exp(for_bulks * trusted[:, None])
        totals = np.bincount(shortlist.owners, listed, len(bulks)) + bulks.sum(axis=1)
        blend = opinions.blend(bulks / (totals[:, None] * shortlist.bulk_masses + 1e-300))
        blend[shortlist.owners, shortlist.entities] = listed / totals[shortlist.owners]
        return blend

    def prepare(self, queries: Queries) -> tuple[Opinions, Shortlist, Ints]:
        """Return all that the combiner needs, with each query's row in its table of roles."""
        trained_as, arities = self._look_up(queries.relations)
        evidence = gather_evidence(self.index, self.model.patterns, queries)
        scores = np.zeros((len(arities), len(self.index.degrees)), np.float32)
        if self._scorer:
            self._scorer.score(queries, trained_as, arities, scores)
        whole = np.count_nonzero(queries.slots != UNKNOWN, axis=1) == arities - 1
        stored = _set_stored_answers_apart(np.flatnonzero(whole), evidence, scores)
        table, names = self.index.source.table, len(self.index.degrees)
        analogies = find_analogies(self.index.lines, table, queries, arities * (stored > 0), names)
        opinions = Opinions.of(queries, evidence, analogies, scores, self._roles)
        roles = self._first_roles[trained_as] + queries.positions * (trained_as != UNKNOWN)
        return opinions, Shortlist.of(queries, arities, opinions, stored > CROWD), roles

    def _look_up(self, relations: Ints) -> tuple[Ints, Ints]:
        """Return each relation's number in training, or UNKNOWN, and its arity."""
        named = [self.index.source.relations[number] for number in relations.tolist()]
        trained_as = [self._trained_as.get(relation, UNKNOWN) for relation in named]
        return np.array(trained_as), np.array([relation.arity for relation in named])


def _set_stored_answers_apart(whole: Ints, evidence: Tallies, scores: Floats) -> Ints:
    """Where the gap is all that is missing, let the vote and the scorer speak of new facts only.

    The scorer was trained on the stored answers, so its liking for them says nothing. Returns how
    many each query has.
    """
    seats = np.flatnonzero(evidence.figures[: evidence.starts[-1] if len(whole) else 0, MATCHES])
    owners = np.searchsorted(evidence.starts, seats, side="right") - 1
    chosen = np.isin(owners, whole, kind="table")
    seats, owners = seats[chosen], owners[chosen]
    scores[owners, evidence.entities[seats]] = 0
    evidence.figures[seats, VOTE] = 0
    if len(seats):
        evidence.sum_up()
    return np.bincount(owners, minlength=len(scores))
