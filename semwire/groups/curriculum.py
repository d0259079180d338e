"""Practice for the prior: hold out part of what is stored, and project it to pairs."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.graph import Graph
from semwire.groups.memory import Memory, Stored, rows_near, without_repeats
from semwire.groups.ragged import Ragged

FALSE_PER_MISSING = 0.2


class Lesson(NamedTuple):
    """How to make a practice message. Together they span what a real one may be like."""

    sent: float  # The share of the stored groups that the message is made of
    remembered: float = 1.0  # The share of the others that the receiver remembers
    repeated: float = 0.0  # The share of the message that the receiver remembers too
    missing_rate: float = 0.0
    planted: int = 0  # The size of a made-up group, larger than a small knowledge base may have
    namesakes: bool = False  # Whether the memory is of other entities that have the same names


LESSONS = (
    Lesson(0.02, planted=12),
    Lesson(0.02, repeated=1),
    Lesson(0.1, planted=40),
    Lesson(0.1, repeated=0.3),
    Lesson(0.1, missing_rate=0.15),
    Lesson(0.25),
    Lesson(0.25, missing_rate=0.05),
    Lesson(0.5),
    Lesson(0.4, missing_rate=0.05),
    Lesson(0.25, repeated=1),
    Lesson(0.25, remembered=0, planted=20),
    Lesson(0.5, repeated=0.2, planted=70),
    Lesson(0.7),
    Lesson(1, repeated=1, namesakes=True),
)


class Exercise(NamedTuple):
    """A practice message, with its answer."""

    graph: Graph
    memory: Memory
    answer: Ints  # The keys of the groups that it was made of


def exercise(
    lesson: Lesson, stored: Stored, arities: Ints, tallies: Floats, rng: np.random.Generator
) -> Exercise:
    """Draw a message from `stored`, which lists a group as often as it was seen."""
    places = rng.permutation(stored.members.rows)
    sent, others = np.split(places, [int(np.ceil(lesson.sent * len(places)))])
    known = int(stored.members.items.max()) + 1
    made_up = Ragged.of([rng.integers(known, size=lesson.planted)])
    groups = without_repeats(Ragged.joined([stored.members.take(sent), made_up]))
    groups = groups.take(np.flatnonzero(groups.sizes > 1))
    entities, members = np.unique(groups.items, return_inverse=True)
    groups = Ragged(groups.starts, members.astype(np.int32))
    graph = Graph(corrupted(projected(groups), lesson.missing_rate, rng), len(entities))

    repeats = sent[: int(lesson.repeated * len(sent))]
    kept = stored.take(np.sort(np.append(others[: int(lesson.remembered * len(others))], repeats)))
    if lesson.namesakes:
        entities = rng.permutation(known)[entities]
    kept = kept.take(rows_near(kept.members.transposed(known), entities))
    memory = Memory(graph, kept.renumbered(entities, known), arities, tallies)
    return Exercise(graph, memory, graph.keys(groups))


def projected(groups: Ragged) -> Ints:
    """Every pair inside every group, as a (pairs, 2) array.

    >>> projected(Ragged.of([[1, 2, 3], [7]])).tolist()
    [[1, 2], [1, 3], [2, 3]]
    """
    copies = groups.take(groups.owners)  # Each group, once for each of its members
    ones, others = np.repeat(groups.items, copies.sizes), copies.items
    return np.stack([ones, others], axis=1)[ones < others]


def corrupted(pairs: Ints, missing_rate: float, rng: np.random.Generator) -> Ints:
    """Lose a share of the distinct pairs, and add a few false ones."""
    if not missing_rate:
        return pairs
    pairs = Graph(pairs, int(pairs.max()) + 1).ends
    false = rng.integers(
        pairs.max() + 1, size=(int(FALSE_PER_MISSING * missing_rate * len(pairs)), 2)
    )
    return np.vstack([pairs[rng.random(len(pairs)) >= missing_rate], false[np.not_equal(*false.T)]])
