"""Eight simple opinions on who fills a gap, each a weight for every entity."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.analogy import LIKENESS
from semwire.inference.evidence import MATCHES, VOTE
from semwire.inference.prediction import Queries
from semwire.inference.roles import Roles
from semwire.inference.tallies import Tallies


class Opinion(IntEnum):
    MATCH = 0  # As the stored facts that agree in every known slot.
    VOTE = 1  # As the patterns of overlapping facts.
    ANALOGY = 2  # As the queries that have much the same stored answers.
    SCORER = 3  # As the subspace scorer.
    REGULAR = 4  # As often as each entity has filled this role.
    NEWCOMER = 5  # An entity from a kindred role that has not filled this one yet.
    UNUSED = 6  # A declared name that has no facts.
    ANYONE = 7


class Views(NamedTuple):
    """All that is said about some pairs of a query and an entity."""

    opinions: Floats  # (pairs, opinions) float32
    evidence: Floats  # (pairs, columns) float32
    analogies: Floats  # (pairs, columns) float32
    degrees: Floats  # (pairs,) float32


class Opinions(NamedTuple):
    """What the opinions are read from. Their weights need not sum to 1: `masses` has the sums."""

    evidence: Tallies
    analogies: Tallies
    scores: Floats  # (queries, entities) float32
    roles: Floats  # (distinct roles, 2, entities) float32
    role_of: Ints  # (queries,) int64 places in `roles`
    degrees: Floats  # (entities,) float32
    masses: Floats  # (queries, opinions) float32

    @classmethod
    def of(
        cls, queries: Queries, evidence: Tallies, analogies: Tallies, scores: Floats, roles: Roles
    ) -> Self:
        degrees = roles.index.degrees
        asked = queries.relations * MAX_ARITY + queries.positions
        distinct, role_of = np.unique(asked, return_inverse=True)
        described = np.stack([roles.describe(*divmod(r, MAX_ARITY)) for r in distinct.tolist()])
        masses = np.empty((len(asked), len(Opinion)), np.float32)
        masses[:, : Opinion.ANALOGY] = evidence.totals[:, [MATCHES, VOTE]]
        masses[:, Opinion.ANALOGY] = analogies.totals[:, LIKENESS]
        masses[:, Opinion.SCORER] = scores @ np.ones_like(degrees)
        masses[:, Opinion.REGULAR : Opinion.UNUSED] = (described @ np.ones_like(degrees))[role_of]
        masses[:, Opinion.UNUSED :] = np.count_nonzero(degrees == 0), len(degrees)
        return cls(evidence, analogies, scores, described, role_of, degrees, masses)

    def blend(self, weights: Floats) -> Floats:
        """Sum the opinions, with (queries, opinions) weights. Shape: (queries, entities)."""
        blended = np.empty_like(self.scores)
        dense = np.array(weights[:, Opinion.SCORER :], np.float32, order="C")
        _blend(dense, self.scores, self.roles, self.role_of, self.degrees, blended)
        self.evidence.add_to(blended, MATCHES, weights[:, Opinion.MATCH])
        self.evidence.add_to(blended, VOTE, weights[:, Opinion.VOTE])
        self.analogies.add_to(blended, LIKENESS, weights[:, Opinion.ANALOGY])
        return blended

    def about(self, owners: Ints, entities: Ints) -> Views:
        """Look up pairs of a query, in rising order, and an entity."""
        evidence = self.evidence.about(owners, entities, len(self.degrees))
        analogies = self.analogies.about(owners, entities, len(self.degrees))
        degrees, roles = self.degrees[entities], self.role_of[owners]
        opinions = np.column_stack(
            [
                evidence[:, MATCHES],
                evidence[:, VOTE],
                analogies[:, LIKENESS],
                self.scores[owners, entities],
                self.roles[roles, 0, entities],
                self.roles[roles, 1, entities],
                degrees == 0,
                np.ones_like(degrees),
            ]
        )
        return Views(opinions, evidence, analogies, degrees)


@kernel
def _blend(
    weights: Floats, scores: Floats, roles: Floats, role_of: Ints, degrees: Floats, blended: Floats
) -> None:
    for query in range(len(weights)):
        scorer, regular, newcomer, unused, anyone = weights[query]
        role, scored, row = roles[role_of[query]], scores[query], blended[query]
        for entity in range(len(degrees)):
            floor = anyone + unused if degrees[entity] == 0 else anyone
            by_role = regular * role[0, entity] + newcomer * role[1, entity]
            row[entity] = floor + by_role + scorer * scored[entity]
