"""The few candidates that the combiner judges one by one, and what it is told about them."""

from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Bools, Floats, Ints, kernel
from semwire.inference import analogy, evidence
from semwire.inference.opinions import Opinion, Opinions, Views
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.ranking import rank

LENGTH = 128
CROWD = 32
"""A query with more stored answers than this has them judged in bulk, to leave room for others."""

FIRST_GUESS = np.array([0.45, 0.15, 0.07, 0.25, 0.06, 0.02, 0.1, 0.005], np.float32)
"""The share of each opinion before any training. Unused names get theirs by their number."""

# A feature x is given as log(x + floor), and its floor depends on what it measures.
_SHARE, _RATIO, _COUNT = 1e-6, 0.03, 0.3
_CANDIDATE_FLOORS = np.array([_SHARE] * 16 + [_RATIO] * 5 + [_COUNT] * 10, np.float32)
_QUERY_FLOORS = np.array([_SHARE] * 15 + [_RATIO] * 3 + [_COUNT] * 7, np.float32)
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

        features = np.empty((len(owners), CANDIDATE_FEATURES), np.float32)
        inside, peaks = np.zeros_like(masses), np.zeros((len(masses), 7), np.float32)
        views, totals = opinions.about(owners, entities), opinions.evidence.totals
        _weigh(owners, views.opinions, weights, per_unit, features, inside, peaks)
        _describe(owners, entities, views, queries.slots, masses, totals, features)

        bulk_masses = np.where(masses - inside > 1e-5 * masses, masses - inside, 0)
        known = queries.slots != UNKNOWN
        query_features = np.column_stack(
            [
                bulk_masses * per_unit,
                peaks,
                masses[:, [Opinion.VOTE, Opinion.ANALOGY, Opinion.NEWCOMER]],
                masses[:, [Opinion.MATCH, Opinion.REGULAR]],
                known.sum(axis=1),
                arities - 1 - known.sum(axis=1),
                np.diff(opinions.evidence.starts),
                np.diff(listed.starts),
                opinions.degrees[queries.slots].min(axis=1, where=known, initial=1e4),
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
def _weigh(
    owners: Ints,
    views: Floats,
    weights: Floats,
    per_unit: Floats,
    features: Floats,
    inside: Floats,
    peaks: Floats,
) -> None:
    """Features 0 to 6: the first guess, and a candidate's share of each of six opinions.

    Also sums each opinion over a query's shortlist, and takes those features' peaks there.
    """
    for at in range(len(owners)):
        query, guess = owners[at], np.float32(0)
        for opinion in range(views.shape[1]):
            guess += weights[query, opinion] * views[at, opinion]
            inside[query, opinion] += views[at, opinion]
        features[at, 0] = guess
        for opinion in range(6):
            features[at, 1 + opinion] = views[at, opinion] * per_unit[query, opinion]
        for column in range(7):
            peaks[query, column] = max(peaks[query, column], features[at, column])


@kernel
def _describe(
    owners: Ints,
    entities: Ints,
    views: Views,
    slots: Ints,
    masses: Floats,
    totals: Floats,
    features: Floats,
) -> None:
    """The features from 7 on: what the evidence says in detail."""
    said, alike = views.evidence, views.analogies
    for at in range(len(owners)):
        query, in_role = owners[at], views.opinions[at, Opinion.REGULAR.value]
        # Naive Bayes over the known slots: each one's co-occurrence, against the role's own odds.
        usual = (in_role + 0.5) / (masses[query, Opinion.REGULAR.value] + 1)
        bayes, strongest, weakest, fewest = usual, 0.0, 1.0, 1e9
        known = partners = supporters = repeats = 0
        for slot in range(said.shape[1] - evidence.PAIRS):
            if slots[query, slot] != UNKNOWN:
                pairs = said[at, evidence.PAIRS + slot]
                given = (pairs + 2 * usual) / (totals[query, evidence.PAIRS + slot] + 2)
                bayes *= given / usual
                strongest, weakest = max(strongest, given), min(weakest, given)
                known, partners, fewest = known + 1, partners + (pairs > 0), min(fewest, pairs)
                supporters += int(said[at, evidence.SUPPORTERS]) >> slot & 1
                repeats += slots[query, slot] == entities[at]
        features[at, 7], features[at, 8] = said[at, evidence.BEST], said[at, evidence.RUNNER_UP]
        features[at, 9] = said[at, evidence.SUMMED]
        features[at, 10] = said[at, evidence.SHARPEST]
        features[at, 11] = said[at, evidence.FOREIGN_VOTE]
        features[at, 12], features[at, 13], features[at, 14] = min(bayes, 1e6), strongest, weakest
        features[at, 15] = alike[at, analogy.CONTAINMENT]
        features[at, 16] = alike[at, analogy.LIKENESS]
        features[at, 17] = alike[at, analogy.BEST_LIKENESS]
        features[at, 18] = 1 - alike[at, analogy.BEST_LIKENESS]
        features[at, 19] = 1 - alike[at, analogy.BEST_CONTAINMENT]
        features[at, 20] = min(repeats, 1)
        features[at, 21] = alike[at, analogy.SLOTS]
        features[at, 22], features[at, 23] = said[at, evidence.MATCHES], fewest * (known > 0)
        features[at, 24], features[at, 25] = in_role, views.degrees[at]
        features[at, 26] = known - said[at, evidence.TOGETHER]
        features[at, 27], features[at, 28] = supporters, known - supporters
        features[at, 29], features[at, 30] = partners, known - partners
