"""From named pairs to named groups."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import chain, combinations, compress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from semwire.arrays import Floats
from semwire.errors import InvalidInputError
from semwire.facts import checked_name
from semwire.groups.archive import Archive
from semwire.groups.graph import Graph
from semwire.groups.memory import Memory
from semwire.groups.model import GroupModel
from semwire.groups.pool import MAX_SIZE, Pool, Scope
from semwire.groups.posterior import Observations
from semwire.groups.ragged import Ragged
from semwire.groups.roles import UNTYPED
from semwire.groups.solving import Effort, search_with, solve_learned, solve_parsimonious
from semwire.knowledge.base import KnowledgeBase

if TYPE_CHECKING:
    import networkx as nx

NamedPair = tuple[str | None, str | None]

SEARCH_ENDS, SAMPLING_ENDS = 0.65, 0.85
"""At these shares of the time limit. The rest is for the steps that cannot be interrupted."""


@dataclass(frozen=True)
class Settings:
    max_size: int = MAX_SIZE  # L
    seed: int = 0
    seconds: float = 100.0  # After this long, the answer is the best so far
    missing_rate: float | None = None  # 1 - p, or None to judge from the pairs
    learned: bool = True  # False leaves Eq. 7 to work alone
    sweeps: int = 50  # With none, the answer is the sampler's starting point


class Group(NamedTuple):
    entities: list[str]  # In the relation's order, where it has one
    probability: float
    relation: str | None
    relation_probability: float | None  # Of that relation and order


@dataclass(frozen=True)
class Reconstruction:
    """The best hypergraph, most probable groups first, and how the sampler fared."""

    groups: list[Group] = field(default_factory=list)
    log_posteriors: list[float] = field(default_factory=list)  # By sweep, relative to the start
    hyperedges: list[float] = field(default_factory=list)  # How many there were, by sweep
    acceptances: Floats = field(default_factory=lambda: np.zeros(0))  # α in one sweep
    missing_rate: float = 0.0
    cut_short: bool = False

    @property
    def acceptance_rate(self) -> float:
        return float(self.acceptances.mean()) if len(self.acceptances) else 0.0


class Reconstructor:
    """Recovers groups from pairs, with whatever the knowledge base holds at the time.

    >>> pairs = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]
    >>> sorted(g.entities for g in Reconstructor(KnowledgeBase()).reconstruct(pairs).groups)
    [['a', 'b', 'c'], ['c', 'd']]
    """

    def __init__(
        self,
        knowledge: KnowledgeBase,
        model_bytes: bytes | None = None,
        reading: AbstractContextManager[object] | None = None,
    ) -> None:
        """`reading` is held while the knowledge base is read, which is a small part of the work.

        Given the lock that updates hold, any number of threads may reconstruct at once.
        """
        self._knowledge, self._reading = knowledge, reading or nullcontext()
        self._model = GroupModel.from_bytes(model_bytes) if model_bytes else GroupModel()
        self._archive = Archive(knowledge, self._model)

    def warm_up(self) -> None:
        """Compile the kernels and index the knowledge base, so that no request waits for that."""
        self.reconstruct(list(combinations("abcd", 2)))

    def reconstruct(
        self,
        pairs: Sequence[NamedPair],
        settings: Settings | None = None,
        *,
        counts: Sequence[int] = (),
        confidences: Sequence[float] = (),
    ) -> Reconstruction:
        """Find the groups that `pairs` came from. `counts` and `confidences` have one a pair.

        A self-pair is left out, as is one with None for an entity that was not recovered (Eq. 3).
        A pair that is listed again, in either order, keeps its highest count and confidence.
        """
        started, settings = time.monotonic(), settings or Settings()
        names, graph, observations = _observe(pairs, counts, confidences)
        if not graph.pairs:
            return Reconstruction()
        with self._reading:
            memory = self._archive.recall(graph, names)
        scope = Scope(
            settings.max_size, settings.missing_rate or 0, started + SEARCH_ENDS * settings.seconds
        )
        effort = Effort(
            settings.sweeps,
            np.random.default_rng(settings.seed),
            started + SAMPLING_ENDS * settings.seconds,
        )
        if settings.learned and self._model.networks:
            search = search_with(self._model, graph, memory, scope, settings.missing_rate is None)
            pool, (run, best) = search.pool, solve_learned(search, observations, effort)
        else:
            pool = Pool(graph, scope)
            run, best = solve_parsimonious(pool, observations, effort)

        chosen = np.flatnonzero(best)
        chosen = chosen[np.argsort(-run.probabilities[chosen], kind="stable")]
        as_groups = Ragged.sized(np.full(graph.pairs, 2), graph.ends.ravel())
        groups = Ragged.joined([pool.candidates.members, as_groups]).take(chosen)
        return Reconstruction(
            self._named(groups, run.probabilities[chosen], names, memory),
            run.log_posteriors,
            run.hyperedges,
            run.acceptances,
            pool.scope.missing_rate,
            pool.cut_short or not run.finished,
        )

    def reconstruct_graph(
        self, graph: "nx.Graph[Any]", settings: Settings | None = None
    ) -> Reconstruction:
        """Take pairs from a networkx graph, with the edge attributes `count` and `confidence`."""
        edges = list(graph.edges(data=True))
        counted = any("count" in data for _, _, data in edges)
        return self.reconstruct(
            [(checked_name(str(one)), checked_name(str(other))) for one, other, _ in edges],
            settings,
            counts=[data.get("count", 1) for _, _, data in edges] if counted else (),
            confidences=[data.get("confidence", 1) for _, _, data in edges],
        )

    def _named(
        self, groups: Ragged, probabilities: Floats, names: list[str], memory: Memory
    ) -> list[Group]:
        casting = memory.roles.cast(groups)
        relations = self._knowledge.relations
        return [
            Group([names[node] for node in sorted(nodes)], probability, None, None)
            if relation == UNTYPED
            else Group([names[node] for node in nodes], probability, relations[relation].name, fit)
            for nodes, probability, relation, fit in zip(
                casting.ordered.lists(),
                probabilities.tolist(),
                casting.relations.tolist(),
                casting.probabilities.tolist(),
                strict=True,
            )
        ]


def _observe(
    pairs: Sequence[NamedPair], counts: Sequence[int], confidences: Sequence[float]
) -> tuple[list[str], Graph, Observations]:
    """Number the names in sorted order, so that the order of the pairs changes nothing."""
    if {len(counts), len(confidences)} - {0, len(pairs)}:
        raise InvalidInputError("counts and confidences, where given, need one value for each pair")
    times = np.array(counts, np.int64) if len(counts) else np.zeros(len(pairs), np.int64)
    trust = np.array(confidences, float) if len(confidences) else np.ones(len(pairs))
    if (len(counts) and times.min() < 1) or not np.all((trust >= 0) & (trust <= 1)):
        raise InvalidInputError("a count is at least 1, and a confidence is from 0 to 1")

    usable = np.array([a != b and a is not None and b is not None for a, b in pairs], np.bool_)
    usable &= trust > 1e-3
    ends: list[Any] = list(chain.from_iterable(compress(pairs, usable.tolist())))
    names = sorted(set(ends))
    numbers = dict(zip(names, range(len(names)), strict=True))
    graph = Graph(np.fromiter(map(numbers.__getitem__, ends), np.int64).reshape(-1, 2), len(names))
    observations = Observations(np.zeros(graph.pairs, np.int64), np.zeros(graph.pairs))
    np.maximum.at(observations.counts, graph.pair_of_listed, times[usable])
    np.maximum.at(observations.confidences, graph.pair_of_listed, trust[usable])
    return names, graph, observations
