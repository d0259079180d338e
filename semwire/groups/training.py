"""Learning the prior: which cliques of a projection were real groups."""

import math
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.archive import Archive
from semwire.groups.curriculum import LESSONS, Lesson, exercise
from semwire.groups.graph import pairs_among
from semwire.groups.memory import Stored
from semwire.groups.model import GroupModel
from semwire.groups.network import Examples, Network
from semwire.groups.pool import Scope
from semwire.groups.ragged import Ragged
from semwire.groups.roles import UNTYPED
from semwire.groups.search import Search
from semwire.knowledge.base import KnowledgeBase

ROUNDS = 3
FEWEST_GROUPS = 50
"""With fewer stored groups than this there is too little to learn from."""
FEWEST_CANDIDATES, MOST_CANDIDATES = 200_000, 2_000_000
"""Between these, the lessons get five candidates a stored group and two for each of its pairs."""
MOST_STEPS = 5000
PASSES = 4
"""A small knowledge base is taken through the lessons up to this many times."""
EXAMPLES_A_LESSON = 10_000
"""Of real candidates, and as many again of the others."""


class Practice(NamedTuple):
    lesson: Lesson
    search: Search
    answer: Ints


def fit_groups(
    knowledge: KnowledgeBase,
    groups: Iterable[Sequence[str]] = (),
    *,
    previous: bytes | None = None,
    seed: int = 0,
    seconds: float | None = None,
) -> bytes:
    """Learn from the facts and from plain groups: these, and those of the `previous` model.

    The work follows from the size of the data, unless `seconds` is too short for it. A first
    compilation of the kernels is not counted.
    """
    model = (GroupModel.from_bytes(previous) if previous else GroupModel()).with_groups(groups)
    archive, rng = Archive(knowledge, model), np.random.default_rng(seed)
    stored, relations = archive.everything(), archive.relations()
    usable = np.count_nonzero(stored.members.sizes > 1)
    if usable < FEWEST_GROUPS:
        return GroupModel(names=model.names, plain=model.plain).to_bytes()

    _compile_kernels()
    started, allowed = time.monotonic(), math.inf if seconds is None else seconds
    practices = _prepare(stored, relations, rng, deadline=started + 0.15 * allowed)
    steps = int(min(18 * usable**0.5, MOST_STEPS, 100 + 400 * allowed))
    networks: list[Network] = []
    for number in range(ROUNDS):
        networks.append(Network.fit(_examples(practices, rng), steps, rng))
        if number == 0:
            model = replace(model, usual_holes=_usual_holes(practices, networks[0]))
        if number == ROUNDS - 1 or time.monotonic() > started + 0.7 * allowed:
            break
        for practice in practices:
            practice.search.judge(networks[-1])
            practice.search.prepare_round(vary=number == 0)
    return replace(model, networks=tuple(networks)).to_bytes()


def _compile_kernels() -> None:
    """Search a tiny graph, so that a first compilation does not use up the time for learning."""
    stored = Stored(Ragged.of([range(4)]), np.array([UNTYPED]))
    relations = np.zeros(0, np.int64), np.zeros(0)
    graph, memory, _ = exercise(Lesson(1), stored, *relations, np.random.default_rng(0))
    Search(graph, memory, Scope()).features(np.arange(1))


def _prepare(
    stored: Stored, relations: tuple[Ints, Floats], rng: np.random.Generator, deadline: float
) -> list[Practice]:
    """Go through the lessons, the smallest first, while there is room for their candidates."""
    room = np.clip(
        np.sum(5 + 2 * pairs_among(stored.members.sizes)), FEWEST_CANDIDATES, MOST_CANDIDATES
    )
    practices: list[Practice] = []
    cost = 0.0  # Candidates for each share of the groups that is sent, in the latest lesson
    for lesson in LESSONS * PASSES:
        if practices and (cost * lesson.sent > room or time.monotonic() > deadline):
            break
        graph, memory, answer = exercise(lesson, stored, *relations, rng)
        if graph.pairs:
            search = Search(graph, memory, Scope(missing_rate=lesson.missing_rate))
            practices.append(Practice(lesson, search, answer))
            cost, room = search.contenders.total / lesson.sent, room - search.contenders.total
    return practices


def _examples(practices: list[Practice], rng: np.random.Generator) -> Examples:
    """Sample each lesson's candidates. A lesson weighs as the root of its number of groups."""
    parts = []
    for _, search, answer in practices:
        real = np.isin(search.contenders.keys, answer)
        rates = np.minimum(1, EXAMPLES_A_LESSON / np.bincount(real)[real.astype(int)])
        rows = np.flatnonzero(rng.random(len(real)) < rates)
        parts.append((search.features(rows), real[rows], 1 / rates[rows] / len(answer) ** 0.5))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _usual_holes(practices: list[Practice], network: Network) -> float:
    """Well above the holes that most messages with all their pairs showed."""
    whole = [p.search.holes(network) for p in practices if not p.lesson.missing_rate]
    return 2 * float(np.quantile(whole, 0.75)) + 0.03
