"""The pool of candidates for one graph: how it is seeded, and how its members are varied."""

import math
import time
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates, locate
from semwire.groups.cliques import CliqueSeeder, outsiders
from semwire.groups.graph import ABSENT, Graph, pairs_among
from semwire.groups.ragged import Ragged
from semwire.groups.rivalry import Claims

MAX_SIZE = 256
MAX_PAIRS_HELD = 100_000_000
"""Seeding stops once the candidates hold this many pairs, and so does each later variation."""
SEEDING_SHARE = 0.15
"""Of the time left. Everything after seeding costs several times as much for each candidate."""
PROMISING = 0.05
"""A candidate that is more probable than this is varied."""
MEMBERS_DROPPED = 6
NEED_BARS = (0.03, 0.2, 0.6)


class Scope(NamedTuple):
    """What may be offered, and for how long."""

    max_size: int = MAX_SIZE
    missing_rate: float = 0.0  # Above 0, groups are offered although some of their pairs are absent
    deadline: float = math.inf  # On the monotonic clock


class Pool:
    """Candidates of three or more. None is admitted twice, even after it has been dropped."""

    def __init__(self, graph: Graph, scope: Scope) -> None:
        """Start from the cliques that grow from the graph's pairs."""
        self.graph, self.scope, self.cut_short = graph, scope, False
        self.candidates = Candidates.of(graph, Ragged.of([]))
        self._tried = self.candidates.keys
        seeder, seeds, held = CliqueSeeder(graph, scope.max_size), [self.candidates.members], 0
        enough = (1 - SEEDING_SHARE) * time.monotonic() + SEEDING_SHARE * scope.deadline
        while not (seeder.finished or time.monotonic() > enough or held > MAX_PAIRS_HELD):
            seeds.append(seeder.grow())
            held += pairs_among(seeds[-1].sizes).sum()
        self.cut_short = not seeder.finished
        self.admit(Ragged.joined(seeds))

    def admit(self, groups: Ragged) -> None:
        """Append the groups that are new and of an allowed size."""
        keys, rows = np.unique(self.graph.keys(groups), return_index=True)
        sizes = groups.sizes[rows]
        fresh = (sizes > 2) & (sizes <= self.scope.max_size) & (locate(keys, self._tried) == ABSENT)
        self._tried = np.concatenate([self._tried, keys[fresh]])
        newcomers = groups.take(np.sort(rows[fresh]))
        if (over := np.cumsum(pairs_among(newcomers.sizes)) > MAX_PAIRS_HELD).any():
            newcomers, self.cut_short = newcomers.take(np.flatnonzero(~over)), True
        self.candidates = self.candidates.plus(Candidates.of(self.graph, newcomers))

    def vary(self, beliefs: Floats, pair_beliefs: Floats) -> None:
        """Offer each promising candidate with a member more, and without its least needed ones.

        The beliefs are the probabilities that each candidate, and each pair, is a group.
        """
        if self.out_of_time():
            return
        promising = np.flatnonzero(beliefs > PROMISING)
        parents = self.candidates.take(promising)
        claims = Claims(self.graph, self.candidates, beliefs, pair_beliefs)
        _, needs = claims.weigh(parents, beliefs[promising])
        groups, lenient = parents.members, self.scope.missing_rate > 0
        cores = [groups.where(needs > bar) for bar in NEED_BARS]
        self.admit(
            Ragged.joined([*cores, grown(self.graph, groups, lenient), _shrunk(groups, needs)])
        )

    def out_of_time(self) -> bool:
        late = time.monotonic() > self.scope.deadline
        self.cut_short |= late
        return late


def grown(graph: Graph, groups: Ragged, lenient: bool) -> Ragged:
    """Each group with, in turn, each node that neighbours all its members, or nearly all."""
    joiners = outsiders(graph, groups, lenient)
    copies = groups.take(joiners.owners)
    return Ragged.sized(copies.sizes + 1, np.insert(copies.items, copies.starts[1:], joiners.items))


def _shrunk(groups: Ragged, needs: Floats) -> Ragged:
    """Each group without, in turn, each of its least needed members."""
    owners = groups.owners
    ranked: Ints = np.argsort(owners + 0.5 * needs.astype(np.float64), kind="stable")
    leaving = ranked[np.arange(len(ranked)) - groups.starts[owners] < MEMBERS_DROPPED]
    leaving = leaving[groups.sizes[owners[leaving]] > 3]
    copies = groups.take(owners[leaving])
    return copies.where(copies.items != np.repeat(groups.items[leaving], copies.sizes))
