"""Evidence by analogy: queries with much the same stored answers tend to share the rest too.

A *neighbour* of a query differs from it in one known slot. If the query has the stored answers A
and a neighbour has B, the neighbour speaks for each entity in B but not in A: by their likeness
|A ∩ B| / √(|A| |B|), and by how nearly B is contained in A, |A ∩ B| / |B|.

The stored answers of one query form a *line*, and lines are chains in a hash table.
"""

from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Ints, kernel, with_room
from semwire.inference.prediction import Queries
from semwire.inference.tallies import Tallies
from semwire.knowledge.base import FactTable

SAMPLED_ANSWERS = 32
LINE_LENGTH = 256
"""Only this many of a line's facts are read: the newest."""
NEIGHBOURS = 24
"""About this many neighbours are heard for each slot: those that share the most answers."""

# The columns of what is said for a candidate.
LIKENESS = 0  # Summed over the neighbours, cubed.
CONTAINMENT = 1  # Summed over the neighbours, to the fourth power.
BEST_LIKENESS = 2
BEST_CONTAINMENT = 3
SLOTS = 4  # How many slots have a neighbour that speaks for it.
COLUMNS = 5

_END = -1
_MIXER = 0x2545F4914F6CDD1D


class Lines(NamedTuple):
    """Bucket b chains incidences from `newest[b]` through `links`. Lines may share a bucket."""

    newest: Ints  # (a power of 2,) int32 incidences
    links: Ints  # (incidences, 3) int32: the next incidence, a tag for this one's line, its row

    @classmethod
    def empty(cls, buckets: int = 16) -> Self:
        return cls(np.full(buckets, _END, np.int32), np.zeros((0, 3), np.int32))

    def grown(self, table: FactTable, first_row: int) -> Self:
        """Add the rows from `first_row` on. A hash table that is full is built anew, larger."""
        lines, size = self, len(table.members)
        if size > len(self.newest):
            lines, first_row = self.empty(1 << size.bit_length()), 0
        lines = lines._replace(links=with_room(lines.links, size))
        _chain(lines, table, first_row)
        return lines


def find_analogies(
    lines: Lines, table: FactTable, queries: Queries, arities: Ints, names: int
) -> Tallies:
    """Hear each query's neighbours. Pass an arity of 0 for one that lacks more than its gap."""
    room = int(np.minimum(2 * NEIGHBOURS * LINE_LENGTH * arities, names).sum())
    found = Tallies.blank(len(arities), room, COLUMNS)
    by_name = np.zeros((4, names), np.int32)
    scratch = np.empty((4, SAMPLED_ANSWERS * LINE_LENGTH), np.int32)
    queries = queries._replace(slots=queries.slots.copy())
    _hear(lines, table, queries, arities, by_name, scratch, found)
    found.sum_up()
    return found


@kernel
def _line_of(relation: int, slots: Ints, gap: int) -> int:
    key = (relation * 16 + gap + 1) * _MIXER
    for position in range(len(slots)):
        key = ((key ^ (key >> 29)) + slots[position] * (position != gap)) * _MIXER
    return key ^ (key >> 32)


@kernel
def _chain(lines: Lines, table: FactTable, first_row: int) -> None:
    for row in range(first_row, len(table.counts)):
        start, end = table.starts[row], table.starts[row + 1]
        for at in range(start, end):
            key = _line_of(table.relations[row], table.members[start:end], at - start)
            bucket = key & (len(lines.newest) - 1)
            lines.links[at, 0], lines.newest[bucket] = lines.newest[bucket], at
            lines.links[at, 1], lines.links[at, 2] = key >> 32, row


@kernel
def _read(lines: Lines, table: FactTable, relation: int, slots: Ints, gap: int, into: Ints) -> int:
    """Copy the stored answers of a query, and return how many there are."""
    key = _line_of(relation, slots, gap)
    at, count = lines.newest[key & (len(lines.newest) - 1)], 0
    for _ in range(LINE_LENGTH):
        if at == _END:
            break
        if lines.links[at, 1] == key >> 32 and table.counts[lines.links[at, 2]] > 0:
            into[count] = table.members[at]
            count += 1
        at = lines.links[at, 0]
    return count


@kernel
def _hear(  # noqa: C901 (three nested hops, which share their scratch space)
    lines: Lines,
    table: FactTable,
    queries: Queries,
    arities: Ints,
    by_name: Ints,
    scratch: Ints,
    found: Tallies,
) -> None:
    answered, shared, seats, last_slot = by_name[0], by_name[1], by_name[2], by_name[3]
    answers, line, neighbours, histogram = scratch[0], scratch[1], scratch[2], scratch[3]
    tallies, seated = found.figures, 0
    for query in range(len(arities)):
        relation, gap = queries.relations[query], int(queries.positions[query])
        slots = queries.slots[query, : arities[query]]
        size = _read(lines, table, relation, slots, gap, answers) if len(slots) else 0
        for at in range(size):
            answered[answers[at]] = query + 1
        for slot in range(len(slots) if size else 0):
            if slot == gap:
                continue
            own, met = slots[slot], 0
            for at in range(min(size, SAMPLED_ANSWERS)):
                slots[gap] = answers[at]
                for item in range(_read(lines, table, relation, slots, slot, line)):
                    neighbours[met] = line[item]
                    met += shared[line[item]] == 0
                    shared[line[item]] += 1
            for level in range(SAMPLED_ANSWERS + 1):
                histogram[level] = 0
            for at in range(met):
                histogram[shared[neighbours[at]]] += 1
            least, above = SAMPLED_ANSWERS, 0
            while least > 1 and above + histogram[least] < NEIGHBOURS:
                least, above = least - 1, above + histogram[least]
            ties = 2 * NEIGHBOURS - above
            for at in range(met):
                slots[slot], level = neighbours[at], shared[neighbours[at]]
                shared[neighbours[at]] = 0
                ties -= level == least
                if slots[slot] == own or level < least or (level == least and ties < 0):
                    continue
                length, common = _read(lines, table, relation, slots, gap, line), 0
                for item in range(length):
                    common += answered[line[item]] == query + 1
                likeness, containment = common / np.sqrt(size * length), common / length
                for item in range(length):
                    entity = line[item]
                    if answered[entity] == query + 1:
                        continue
                    if seats[entity] <= found.starts[query]:
                        for column in range(COLUMNS):
                            tallies[seated, column] = 0
                        found.entities[seated], last_slot[entity] = entity, -1
                        seated += 1
                        seats[entity] = seated
                    seat = seats[entity] - 1
                    tallies[seat, LIKENESS] += likeness**3
                    tallies[seat, CONTAINMENT] += containment**4
                    tallies[seat, BEST_LIKENESS] = max(tallies[seat, BEST_LIKENESS], likeness)
                    best = max(tallies[seat, BEST_CONTAINMENT], containment)
                    tallies[seat, BEST_CONTAINMENT] = best
                    tallies[seat, SLOTS] += last_slot[entity] != slot
                    last_slot[entity] = slot
            slots[slot] = own
        found.starts[query + 1] = seated
