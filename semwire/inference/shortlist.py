"""The few candidates that the combiner judges one by one, and what it is told about them."""

from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Bools, Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.evidence import (
    BEST,
    FOREIGN_VOTE,
    MATCHES,
    PAIRS,
    RUNNER_UP,
    SHARPEST,
    SUMMED,
    SUPPORTERS,
    TOGETHER,
)
from semwire.inference.opinions import Opinion, Opinions
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.ranking import rank

LENGTH = 128
CROWD = 32
"""A query with more stored answers than this has them judged in bulk, to leave room for others."""

FIRST_GUESS = np.array([0.45, 0.2, 0.25, 0.06, 0.02, 0.1, 0.005], np.float32)
"""The share of each opinion before any training. Unused names get theirs by their number."""

_SHARE, _COUNT = 1e-6, 0.3
_CANDIDATE_FLOORS = np.array([_SHARE] * 14 + [_COUNT] * 9, np.float32)
_QUERY_FLOORS = np.array([_SHARE] * 14 + [_COUNT] * 9, np.float32)
CANDIDATE_FEATURES, QUERY_FEATURES = len(_CANDIDATE_FLOORS), len(_QUERY_FLOORS)


class Shortlist(NamedTuple):
    """Candidates of all queries end to end. Everyone else is in the *bulk* of some opinion."""

    owners: Ints  # (candidates,) int64 queries, in rising order
    entities: Ints  # (candidates,) int32
    guesses: Floats  # (candidates,) float32: their weights before training
    features: Floats  # (candidates, CANDIDATE_FEATURES) float32
    query_features: Floats  # (queries, QUERY_FEATURES) float32
    bulk_guesses: Floats  # (queries, opinions) float32: the weights of the bulks before training
    bulk_masses: Floats  # (queries, opinions) float32: what each opinion gives to its bulk

    @classmethod
    def of(cls, queries: Queries, arities: Ints, opinions: Opinions, crowded: Bools) -> Self:
        masses, names = opinions.masses, len(opinions.degrees)
        per_unit = np.divide(1, masses, out=np.zeros_like(masses), where=masses > 1e-30)
        weights = FIRST_GUESS * per_unit
        weights[:, Opinion.UNUSED] = FIRST_GUESS[Opinion.UNUSED] / names
        wanted = weights.copy()
        wanted[crowded, Opinion.MATCH] = 0
        listed = rank(opinions.blend(wanted), LENGTH, floor=0.12 / names + 1e-5)
        owners, entities = listed.owners, listed.columns

        views, tallies = opinions.about(owners, entities)
        features = np.empty((len(owners), CANDIDATE_FEATURES), np.float32)
        inside, peaks = np.zeros_like(masses), np.zeros((len(masses), 7), np.float32)
        _describe(
            opinions, queries, owners, entities, views, tallies, weights, features, inside, peaks
        )
        bulk_masses = np.where(masses - inside > 1e-5 * masses, masses - inside, 0)
        known = np.count_nonzero(queries.slots != UNKNOWN, axis=1)
        query_features = np.column_stack(
            [
                bulk_masses * per_unit,
                peaks,
                masses[:, [Opinion.MATCH, Opinion.REGULAR]],
                masses[:, [Opinion.VOTE, Opinion.NEWCOMER]] * 10,
                known,
                arities - 1 - known,
                np.diff(opinions.evidence.starts),
                np.diff(listed.starts),
                opinions.degrees[queries.slots].min(1, where=queries.slots != UNKNOWN, initial=1e4),
            ]
        ).astype(np.float32)
        return cls(
            owners,
            entities,
            features[:, 0].copy(),
            _on_log_scale(features, _CANDIDATE_FLOORS),
            _on_log_scale(query_features, _QUERY_FLOORS),
            weights * bulk_masses,
            bulk_masses,
        )


def _on_log_scale(features: Floats, floors: Floats) -> Floats:
    features += floors
    return np.log(features, out=features)


@kernel
def _describe(
    opinions: Opinions,
    queries: Queries,
    owners: Ints,
    entities: Ints,
    views: Floats,
    tallies: Floats,
    weights: Floats,
    features: Floats,
    inside: Floats,
    peaks: Floats,
) -> None:
    """Fill in the features. Also sum each opinion over a shortlist, and take its peaks there."""
    masses, totals = opinions.masses, opinions.evidence.totals
    for at in range(len(owners)):
        query, entity = owners[at], entities[at]
        guess = 0.0
        for opinion in range(views.shape[1]):
            guess += weights[query, opinion] * views[at, opinion]
            inside[query, opinion] += views[at, opinion]
        features[at, 0] = guess
        for opinion in range(5):
            features[at, 1 + opinion] = views[at, opinion] / (masses[query, opinion] + 1e-30)

        # Naive Bayes over the known slots: each one's co-occurrence, against the role's own odds.
        usual = (views[at, 3] + 0.5) / (masses[query, 3] + 1)
        bayes, strongest, fewest, known, partners, supporters, repeats = usual, 0.0, 1e9, 0, 0, 0, 0
        for slot in range(min(MAX_ARITY, tallies.shape[1] - PAIRS)):
            if queries.slots[query, slot] != UNKNOWN:
                pairs = tallies[at, PAIRS + slot]
                given = (pairs + 2 * usual) / (totals[query, PAIRS + slot] + 2)
                bayes *= given / usual
                strongest, fewest = max(strongest, given), min(fewest, pairs)
                known, partners = known + 1, partners + (pairs > 0)
                supporters += np.int32(tallies[at, SUPPORTERS]) >> slot & 1
                repeats += queries.slots[query, slot] == entity
        features[at, 6], features[at, 7] = tallies[at, BEST], tallies[at, RUNNER_UP]
        features[at, 8], features[at, 9] = tallies[at, SUMMED], tallies[at, SHARPEST]
        features[at, 10], features[at, 11] = tallies[at, FOREIGN_VOTE], min(bayes, 1e6)
        features[at, 12], features[at, 13] = strongest, min(repeats, 1) * 1e-3
        features[at, 14], features[at, 15] = tallies[at, MATCHES], fewest * (known > 0)
        features[at, 16], features[at, 17] = views[at, 3], opinions.degrees[entity]
        features[at, 18], features[at, 19] = known - tallies[at, TOGETHER], known - supporters
        features[at, 20], features[at, 21] = known - partners, partners
        features[at, 22] = supporters
        for column in range(peaks.shape[1]):
            peaks[query, column] = max(peaks[query, column], features[at, column])
