"""The search for candidates: seed, judge, drop the hopeless, vary the promising, judge again."""

import math
import time
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates, locate
from semwire.groups.cliques import LARGE, CliqueSeeder, outsiders
from semwire.groups.features import TRAITS, Traits, rivalry
from semwire.groups.graph import ABSENT, Graph, pairs_among
from semwire.groups.memory import Memory
from semwire.groups.network import Network, logistic
from semwire.groups.ragged import Ragged

MAX_SIZE = 256
HOPELESS = -6.0
"""A candidate with lower log-odds than this is dropped."""
PROMISING = 0.05
"""A candidate that is more probable than this is varied."""
MEMBERS_DROPPED = 6
MAX_PAIRS_HELD = 60_000_000
"""The most pairs that all candidates together may hold, which bounds memory."""
MEMBERS_A_BATCH = 30_000
UNJUDGED = -5.0
CLIQUES_PROBED = 1000
USUAL_MISSING_RATE = 0.05


class Scope(NamedTuple):
    """What a search may offer, and for how long."""

    max_size: int
    missing_rate: float = 0.0  # Above 0, groups are offered although some of their pairs are absent
    deadline: float = math.inf  # On the monotonic clock


class Search:
    """The candidates for one graph, and what is believed of them so far."""

    def __init__(self, graph: Graph, memory: Memory, scope: Scope) -> None:
        """Start from every pair, the cliques grown from them, and the stored groups that fit."""
        self.graph, self.cut_short = graph, False
        self._memory, self.scope = memory, scope
        pairs = Ragged.sized(np.full(graph.pairs, 2), graph.ends.ravel())
        self.candidates = Candidates.of(graph, pairs)
        self.log_odds = np.full(graph.pairs, UNJUDGED, np.float32)
        self.pair_log_odds = self.log_odds.copy()
        self._tried = np.zeros(0, np.int64)
        self._described = np.zeros((0, TRAITS), np.float32)  # Of the first so many candidates
        self._rivalry: Floats | None = None
        self._admit(Ragged.joined([self._stored(), *self._cliques()]))

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.graph, self._memory, self.candidates)

    def features(self, rows: Ints) -> Floats:
        """Describe the candidates in these ascending rows: traits, then rivalry once there is any."""
        old, new = np.split(rows, [np.searchsorted(rows, len(self._described))])
        traits = self._described[old]
        if len(new):
            traits = np.vstack(
                [traits, self.traits.describe(self.candidates.take(new), self.scope.missing_rate)]
            )
        return traits if self._rivalry is None else np.hstack([traits, self._rivalry[rows]])

    def judge(self, network: Network) -> None:
        """Give every candidate its log-odds, as far as there is time, and drop the hopeless."""
        described = [self._described[:0]]
        for rows in self.candidates.members.batches(MEMBERS_A_BATCH):
            if self._out_of_time():
                break
            features = self.features(rows)
            floors = np.where(self.candidates.sizes[rows] > LARGE, UNJUDGED, -np.inf)
            self.log_odds[rows] = np.maximum(network(features), floors)
            described.append(features[self.log_odds[rows] > HOPELESS, :TRAITS])
        self._described = np.concatenate(described)

        pairs, is_pair = self.candidates.pairs, self.candidates.sizes == 2
        self.pair_log_odds[pairs.items[pairs.starts[:-1][is_pair]]] = self.log_odds[is_pair]
        kept = np.flatnonzero(self.log_odds > HOPELESS)
        self.candidates, self.log_odds = self.candidates.take(kept), self.log_odds[kept]

    def vary(self, beliefs: Floats) -> None:
        """Offer each promising candidate with a member more, and without its least needed ones."""
        if self._out_of_time():
            return
        sizes = self.candidates.sizes
        promising = (beliefs > PROMISING) & (sizes > 2)
        needs = rivalry(self.graph, self.candidates, beliefs).needs[np.repeat(promising, sizes)]
        groups = self.candidates.members.take(np.flatnonzero(promising))
        variants = [
            _grown(groups, outsiders(self.graph, groups, lenient=self.scope.missing_rate > 0)),
            _shrunk(groups, needs),
            *(groups.where(needs > bar) for bar in (0.03, 0.2, 0.6)),
        ]
        self._admit(Ragged.joined(variants))

    def prepare_round(self, vary: bool) -> None:
        """Turn the latest verdicts into what the next network will look at."""
        if vary:
            self.vary(logistic(self.log_odds))
        self._rivalry = rivalry(self.graph, self.candidates, logistic(self.log_odds)).features

    def beliefs_from(self, chosen):
        big = self.candidates.sizes > 2
        beliefs = np.zeros(len(big), np.float32)
        beliefs[big] = chosen[: big.sum()]
        return beliefs

    def holes(self, network: Network) -> float:
        """How often a likely clique looks like a group that has lost pairs, once it is judged.

        That is the expected number of real groups among a clique with a near neighbour added.
        """
        likely = np.flatnonzero((self.log_odds > 0) & (self.candidates.sizes > 2))
        probed = self.candidates.members.take(likely[:: len(likely) // CLIQUES_PROBED + 1])
        grown = _grown(probed, outsiders(self.graph, probed, lenient=True))
        grown = grown.take(np.unique(self.graph.keys(grown), return_index=True)[1])
        holed = Candidates.of(self.graph, grown)
        holed = holed.take(np.flatnonzero(holed.missing))
        log_odds = network(self.traits.describe(holed, USUAL_MISSING_RATE))
        return float(logistic(log_odds).sum()) / (probed.rows + 10)

    def _out_of_time(self) -> bool:
        self.cut_short |= (late := time.monotonic() > self.scope.deadline)
        return late

    def _cliques(self) -> list[Ragged]:
        seeder, found, held = CliqueSeeder(self.graph, self.scope.max_size), [], 0
        while not seeder.finished:
            if held > MAX_PAIRS_HELD or self._out_of_time():
                self.cut_short = True
                break
            cliques = seeder.grow()
            found.append(cliques.take(np.unique(self.graph.keys(cliques), return_index=True)[1]))
            held += pairs_among(found[-1].sizes).sum()
        return found

    def _stored(self) -> Ragged:
        memory = self._memory
        wanted = pairs_among(memory.groups.sizes) * (0.8 if self.scope.missing_rate else 1)
        return memory.groups.take(np.flatnonzero(memory.pairs.sizes >= wanted))

    def _admit(self, groups: Ragged) -> None:
        keys, rows = np.unique(self.graph.keys(groups), return_index=True)
        sizes = groups.sizes[rows]
        fresh = (sizes > 2) & (sizes <= self.scope.max_size) & (locate(keys, self._tried) == ABSENT)
        self._tried = np.concatenate([self._tried, keys[fresh]])
        self.candidates = self.candidates.plus(
            Candidates.of(self.graph, groups.take(np.sort(rows[fresh])))
        )
        self.log_odds = np.pad(self.log_odds, (0, fresh.sum()), constant_values=UNJUDGED)


def _grown(groups: Ragged, joiners: Ragged) -> Ragged:
    """Each group with each of its joiners in turn."""
    copies = groups.take(joiners.owners)
    return Ragged.sized(copies.sizes + 1, np.insert(copies.items, copies.starts[1:], joiners.items))


def _shrunk(groups: Ragged, needs: Floats) -> Ragged:
    """Each group without each of its least needed members in turn."""
    owners = groups.owners
    ranked: Ints = np.argsort(owners + 0.5 * needs.astype(np.float64), kind="stable")
    leaving = ranked[np.arange(len(ranked)) - groups.starts[owners] < MEMBERS_DROPPED]
    leaving = leaving[groups.sizes[owners[leaving]] > 3]
    copies = groups.take(owners[leaving])
    return copies.where(copies.items != np.repeat(groups.items[leaving], copies.sizes))
