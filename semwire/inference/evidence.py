"""What the stored facts say for each candidate. It is read live, so a delta counts at once."""

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.index import Index
from semwire.inference.patterns import Patterns, Trust
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.tallies import Tallies
from semwire.inference.walk import Overlaps, Visits, walk
from semwire.knowledge.base import FactTable

# The columns of a tally.
MATCHES = 0  # Stored facts that agree with the query in every known slot.
VOTE = 1  # Over all patterns: the hit rate, times the candidate's share of the pattern's offers.
FOREIGN_VOTE = 2  # The part of the vote that comes from other roles than the gap's own.
BEST = 3  # The highest precision of a pattern that offers it.
RUNNER_UP = 4  # The next highest.
SUMMED = 5  # Precision, summed over the facts that offer it.
SHARPEST = 6  # The most that one fact adds to the vote.
TOGETHER = 7  # The most known entities in one fact that offers it.
SUPPORTERS = 8  # A mask of the known slots whose entities it was seen with.
PAIRS = 9  # From here, for each slot: facts of this relation with both that entity and this one.


def gather_evidence(index: Index, patterns: Patterns, queries: Queries) -> Tallies:
    """Tally every entity that shares a stored fact with a query's known entities."""
    met = walk(index, queries, patterns.reach)
    trust = patterns.trust(queries, met)
    count, names = len(queries.relations), len(index.degrees)
    known = (queries.slots != UNKNOWN) @ (1 << np.arange(MAX_ARITY))
    width = PAIRS + int(known.max()).bit_length()
    room = int(np.minimum(np.diff(met.visits.starts) * MAX_ARITY, names).sum())
    evidence = Tallies.blank(count, room, width)
    sizes = np.bitwise_count(met.overlaps.shared).astype(np.float32)
    seats = np.full(names, -1, np.int32)
    _tally(index.source.table, *met, trust, known, sizes, seats, evidence)
    evidence.sum_up()
    return evidence


@kernel
def _tally(
    table: FactTable,
    visits: Visits,
    overlaps: Overlaps,
    trust: Trust,
    known: Ints,
    sizes: Floats,
    seats: Ints,
    evidence: Tallies,
) -> None:
    starts, entities, tallies, _ = evidence
    width, seated = tallies.shape[1], 0
    for query in range(len(known)):
        for visit in range(visits.starts[query], visits.starts[query + 1]):
            kind, weight = visits.overlaps[visit], visits.weights[visit]
            for pattern in range(trust.starts[kind], trust.starts[kind + 1]):
                entity = table.members[table.starts[visits.rows[visit]] + trust.positions[pattern]]
                if seats[entity] < starts[query]:
                    seats[entity], entities[seated] = seated, entity
                    for column in range(width):
                        tallies[seated, column] = 0
                    seated += 1
                seat, precision = seats[entity], trust.precisions[pattern]
                aligned, best = trust.aligned[pattern], tallies[seat, BEST]
                vote = trust.hit_rates[pattern] * weight / overlaps.totals[kind]
                tallies[seat, MATCHES] += weight * (aligned == known[query])
                tallies[seat, VOTE] += vote
                tallies[seat, FOREIGN_VOTE] += vote * (aligned == 0)
                tallies[seat, BEST] = max(best, precision)
                runner_up = min(best, precision) * (best != precision)
                tallies[seat, RUNNER_UP] = max(tallies[seat, RUNNER_UP], runner_up)
                tallies[seat, SUMMED] += precision * weight
                tallies[seat, SHARPEST] = max(tallies[seat, SHARPEST], vote)
                tallies[seat, TOGETHER] = max(tallies[seat, TOGETHER], sizes[kind])
                supporters = np.int32(tallies[seat, SUPPORTERS]) | overlaps.shared[kind]
                tallies[seat, SUPPORTERS] = supporters
                for slot in range(width - PAIRS):
                    tallies[seat, PAIRS + slot] += weight * np.float32(aligned >> slot & 1)
        starts[query + 1] = seated
