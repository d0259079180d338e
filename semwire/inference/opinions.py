"""Seven simple opinions on who fills a gap, each a weight for every entity."""

from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.evidence import MATCHES, VOTE, Evidence
from semwire.inference.prediction import Queries
from semwire.inference.roles import Roles


class Opinion(IntEnum):
    MATCH = 0  # As the stored facts that agree in every known slot.
    VOTE = 1  # As the patterns of overlapping facts.
    SCORER = 2  # As the subspace scorer.
    REGULAR = 3  # As often as each entity has filled this role.
    NEWCOMER = 4  # An entity from a kindred role that has not filled this one yet.
    UNUSED = 5  # A declared name that has no facts.
    ANYONE = 6


class Opinions(NamedTuple):
    """What the opinions are read from. Their weights need not sum to 1: `masses` has the sums."""

    evidence: Evidence
    scores: Floats  # (queries, entities) float32
    roles: Floats  # (distinct roles, 2, entities) float32
    role_of: Ints  # (queries,) int64 places in `roles`
    degrees: Floats  # (entities,) float32
    masses: Floats  # (queries, opinions) float32

    @classmethod
    def of(
        cls, queries: Queries, evidence: Evidence, scores: Floats, roles: Roles, degrees: Floats
    ) -> Self:
        asked = queries.relations * MAX_ARITY + queries.positions
        distinct, role_of = np.unique(asked, return_inverse=True)
        described = np.stack([roles.describe(*divmod(r, MAX_ARITY)) for r in distinct.tolist()])
        masses = np.empty((len(asked), len(Opinion)), np.float32)
        masses[:, : Opinion.SCORER] = evidence.totals[:, [MATCHES, VOTE]]
        masses[:, Opinion.SCORER] = scores @ np.ones_like(degrees)
        masses[:, Opinion.REGULAR : Opinion.UNUSED] = described.sum(axis=2)[role_of]
        masses[:, Opinion.UNUSED :] = np.count_nonzero(degrees == 0), len(degrees)
        return cls(evidence, scores, described, role_of, degrees, masses)

    def blend(self, weights: Floats) -> Floats:
        """Sum the opinions, with (queries, opinions) weights. Shape: (queries, entities)."""
        blended = np.empty_like(self.scores)
        _blend(self, weights.astype(np.float32), blended)
        return blended

    def about(self, owners: Ints, entities: Ints) -> tuple[Floats, Floats]:
        """For pairs of a query, in rising order, and an entity: the opinions, and the tally."""
        tallies = np.zeros((len(owners), self.evidence.tallies.shape[1]), np.float32)
        weights = np.empty((len(owners), len(Opinion)), np.float32)
        seats = np.full(len(self.degrees), -1, np.int32)
        _look_up(self, owners, entities, seats, weights, tallies)
        return weights, tallies


@kernel
def _blend(opinions: Opinions, weights: Floats, blended: Floats) -> None:
    evidence, degrees = opinions.evidence, opinions.degrees
    for query in range(len(weights)):
        match, vote, scorer, regular, newcomer, unused, anyone = weights[query]
        role, scores = opinions.roles[opinions.role_of[query]], opinions.scores[query]
        row = blended[query]
        for entity in range(len(degrees)):
            floor = anyone + unused if degrees[entity] == 0 else anyone
            by_role = regular * role[0, entity] + newcomer * role[1, entity]
            row[entity] = floor + by_role + scorer * scores[entity]
        for seat in range(evidence.starts[query], evidence.starts[query + 1]):
            matches, votes = evidence.tallies[seat, MATCHES], evidence.tallies[seat, VOTE]
            row[evidence.entities[seat]] += match * matches + vote * votes


@kernel
def _look_up(
    opinions: Opinions, owners: Ints, entities: Ints, seats: Ints, weights: Floats, tallies: Floats
) -> None:
    evidence = opinions.evidence
    for at in range(len(owners)):
        query, entity = owners[at], entities[at]
        if at == 0 or query != owners[at - 1]:
            for seat in range(evidence.starts[query], evidence.starts[query + 1]):
                seats[evidence.entities[seat]] = seat
        if seats[entity] >= evidence.starts[query]:
            for column in range(tallies.shape[1]):
                tallies[at, column] = evidence.tallies[seats[entity], column]
        weights[at, 0], weights[at, 1] = tallies[at, MATCHES], tallies[at, VOTE]
        weights[at, 2] = opinions.scores[query, entity]
        weights[at, 3] = opinions.roles[opinions.role_of[query], 0, entity]
        weights[at, 4] = opinions.roles[opinions.role_of[query], 1, entity]
        weights[at, 5], weights[at, 6] = opinions.degrees[entity] == 0, 1
