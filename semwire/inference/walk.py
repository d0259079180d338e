"""The walk from a query's known entities to the stored facts that hold them.

The facts met are grouped by *overlap*: the query's relation, gap and known slots, the stored
relation, and which known entity stands at each stored position.
"""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.inference.index import Index, Postings
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.knowledge.base import FactTable

RAREST_REACH = 32_768
"""How many facts of the rarest known entity are read. Every match is among its facts."""
MAX_OVERLAPS = 1024
"""How many kinds of overlap one query may meet. Later kinds are passed over."""

_MIXER = 0x2545F4914F6CDD1D


class Visits(NamedTuple):
    """The stored facts met. Query q made visits `starts[q]:starts[q + 1]`."""

    starts: Ints  # (queries + 1,) int64
    rows: Ints  # (visits,) int32
    overlaps: Ints  # (visits,) int32 places in `Overlaps`
    weights: Floats  # (visits,) float32: the fact's count, times the facts skipped for it


class Overlaps(NamedTuple):
    """The kinds of overlap met. Query q met `starts[q]:starts[q + 1]`. Masks are bit sets."""

    starts: Ints  # (queries + 1,) int64
    keys: Ints  # (overlaps,) int64 hashes, each a multiple of MAX_ARITY
    totals: Floats  # (overlaps,) float32: the summed weight of its visits
    shared: Ints  # (overlaps,) int32 mask of the query's slots that the stored fact holds
    aligned: Ints  # (overlaps,) int32 mask of those in the same relation and position
    offered: Ints  # (overlaps,) int32 mask of the stored positions that offer a candidate


class Walk(NamedTuple):
    visits: Visits
    overlaps: Overlaps


def walk(index: Index, queries: Queries, reach: int, hidden: Ints | None = None) -> Walk:
    """Meet about `reach` facts of each known entity, evenly spaced from its newest back.

    One sighting of row `hidden[q]` is left out of query q's walk.
    """
    count = len(queries.relations)
    known = queries.slots != UNKNOWN
    lengths = np.where(known, index.postings.lengths[queries.slots], 0)
    order = np.argsort(np.where(known, lengths, np.iinfo(np.int64).max), axis=1, kind="stable")
    lengths = np.take_along_axis(lengths, order, axis=1)
    limits = np.array([max(reach, RAREST_REACH)] + [reach] * (MAX_ARITY - 1))
    room = int(np.minimum(lengths, limits).sum())
    kinds = min(room, count * MAX_OVERLAPS)
    visits = Visits(
        starts=np.zeros(count + 1, np.int64),
        rows=np.empty(room, np.int32),
        overlaps=np.empty(room, np.int32),
        weights=np.empty(room, np.float32),
    )
    overlaps = Overlaps(
        np.zeros(count + 1, np.int64),
        np.empty(kinds, np.int64),
        np.empty(kinds, np.float32),
        *np.empty((3, kinds), np.int32),
    )
    _walk(
        index.source.table,
        index.postings,
        index.relation_keys,
        queries,
        order,
        np.maximum(1, -(-lengths // limits)),
        np.full(count, -1) if hidden is None else hidden,
        np.zeros(len(index.degrees), np.uint16),
        np.full(4 * MAX_OVERLAPS, -1),
        visits,
        overlaps,
    )
    filled = (column[: overlaps.starts[-1]] for column in overlaps[1:])
    return Walk(visits, Overlaps._make([overlaps.starts, *filled]))


@kernel
def _walk(  # noqa: C901 (one pass over the facts, which a call for each would slow)
    table: FactTable,
    postings: Postings,
    relation_keys: Ints,
    queries: Queries,
    order: Ints,
    strides: Ints,
    hidden: Ints,
    slots_of: Ints,
    buckets: Ints,
    visits: Visits,
    overlaps: Overlaps,
) -> None:
    """A fact counts under the rarest known entity that it holds, so that it counts once."""
    visit = kinds = 0
    for query in range(len(order)):
        relation, gap, known = queries.relations[query], queries.positions[query], 0
        for slot in range(MAX_ARITY):
            if queries.slots[query, slot] != UNKNOWN:
                slots_of[queries.slots[query, slot]] |= 1 << slot
                known |= 1 << slot
        seed = ((relation_keys[relation] + gap) * _MIXER + known) * _MIXER
        first_kind, walked = kinds, 0
        for turn in range(MAX_ARITY):
            entity, stride = queries.slots[query, order[query, turn]], strides[query, turn]
            if entity == UNKNOWN or slots_of[entity] & walked:
                continue
            oldest = postings.starts[entity]
            for at in range(oldest + postings.lengths[entity] - 1, oldest - 1, -stride):
                row = postings.rows[at]
                count = table.counts[row] - (row == hidden[query])
                start, arity = table.starts[row], table.starts[row + 1] - table.starts[row]
                key = (seed + relation_keys[table.relations[row]]) * _MIXER
                shared = aligned = offered = np.int64(0)
                for position in range(arity):
                    slots = np.int64(slots_of[table.members[start + position]])
                    key = (key + slots) * _MIXER
                    shared |= slots
                    aligned |= slots & (1 << position)
                    offered |= (slots == 0) << position
                if count <= 0 or shared & walked:
                    continue
                key = ((key ^ (key >> 32)) * _MIXER) & -MAX_ARITY
                bucket = (key >> 40) & (len(buckets) - 1)
                while buckets[bucket] >= first_kind and overlaps.keys[buckets[bucket]] != key:
                    bucket = (bucket + 1) & (len(buckets) - 1)
                if buckets[bucket] < first_kind:
                    if kinds - first_kind == MAX_OVERLAPS:
                        continue
                    same = table.relations[row] == relation
                    buckets[bucket] = kinds
                    overlaps.keys[kinds], overlaps.totals[kinds] = key, 0
                    overlaps.shared[kinds], overlaps.aligned[kinds] = shared, aligned * same
                    overlaps.offered[kinds] = offered | (aligned * same != 0) << gap
                    kinds += 1
                visits.rows[visit], visits.overlaps[visit] = row, buckets[bucket]
                visits.weights[visit] = count * stride
                overlaps.totals[buckets[bucket]] += count * stride
                visit += 1
            walked |= slots_of[entity]
        for slot in range(MAX_ARITY):
            if queries.slots[query, slot] != UNKNOWN:
                slots_of[queries.slots[query, slot]] = 0
        visits.starts[query + 1], overlaps.starts[query + 1] = visit, kinds
