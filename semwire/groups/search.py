"""The search under the learned prior: judge, drop the hopeless, vary the promising, judge again."""

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.groups.candidates import Candidates
from semwire.groups.chain import greedy
from semwire.groups.graph import Graph, pairs_among
from semwire.groups.memory import Memory
from semwire.groups.network import Network, logistic
from semwire.groups.parsimony import parsimonious_posterior
from semwire.groups.pool import Pool, Scope, grown
from semwire.groups.posterior import Observations
from semwire.groups.rivalry import Claims
from semwire.groups.traits import TRAITS, Traits

HOPELESS = -6.0
"""A candidate with lower log-odds than this is dropped."""
UNJUDGED, TAKEN = -5.0, 3.0
"""The log-odds of a newcomer, and of a group that the greedy cover takes."""
MEMBERS_A_BATCH = 30_000
CLIQUES_PROBED = 1000
USUAL_MISSING_RATE = 0.05
FAMILIAR = 0.25
"""In a less familiar graph, a lost pair cannot be told from two groups that overlap."""


class Search:
    """Candidates with the log-odds that each is real. The first verdict is a greedy one by Eq. 7.

    The networks judge pairs as groups too, so `contenders` lists the pairs that are still in the
    running, and then the pool.
    """

    def __init__(self, graph: Graph, memory: Memory, scope: Scope) -> None:
        self.pool = pool = Pool(graph, scope)
        wanted = pairs_among(memory.groups.sizes) * (0.8 if scope.missing_rate else 1)
        pool.admit(memory.groups.take(np.flatnonzero(memory.pairs.sizes >= wanted)))

        taken = greedy(parsimonious_posterior(pool, Observations.plain(graph.pairs))) > 0
        cover = pool.candidates.take(np.flatnonzero(taken))
        covered = np.bincount(cover.pairs.items, minlength=graph.pairs) > 0
        self.log_odds = np.where(taken, TAKEN, UNJUDGED).astype(np.float32)
        self.pair_log_odds = np.where(covered, UNJUDGED, TAKEN).astype(np.float32)

        self._open_pairs = np.arange(graph.pairs)
        self._traits = Traits(graph, memory, cover)
        self._described = np.zeros((0, TRAITS), np.float32)  # Of the first so many contenders
        self.prepare_round(vary=True)

    def prepare_round(self, vary: bool) -> None:
        """Turn the latest verdicts into what the next network will look at."""
        pool, pair_beliefs = self.pool, logistic(self.pair_log_odds)
        if vary:
            pool.vary(logistic(self.log_odds), pair_beliefs)
        newcomers = pool.candidates.total - len(self.log_odds)
        self.log_odds = np.append(self.log_odds, np.full(newcomers, UNJUDGED, np.float32))
        self._claims = Claims(pool.graph, pool.candidates, logistic(self.log_odds), pair_beliefs)
        self.contenders = Candidates.pairs_of(pool.graph, self._open_pairs).plus(pool.candidates)
        self._verdicts = np.append(self.pair_log_odds[self._open_pairs], self.log_odds)

    def features(self, rows: Ints) -> Floats:
        """Describe the contenders in these ascending rows: their traits, then their rivals."""
        old, new = np.split(rows, [np.searchsorted(rows, len(self._described))])
        traits = self._described[old]
        if len(new):
            described = self._traits.describe(
                self.contenders.take(new), self.pool.scope.missing_rate
            )
            traits = np.vstack([traits, described])
        rivals = self._claims.describe(self.contenders.take(rows), logistic(self._verdicts[rows]))
        return np.hstack([traits, rivals])

    def judge(self, network: Network) -> None:
        """Give every contender new log-odds, as far as there is time, and drop the hopeless."""
        verdicts, described = self._verdicts.copy(), [self._described[:0]]
        floors = np.where(verdicts > 0, UNJUDGED, -np.inf)  # A favourite gets another round.
        for rows in self.contenders.members.batches(MEMBERS_A_BATCH):
            if self.pool.out_of_time():
                break
            features = self.features(rows)
            verdicts[rows] = np.maximum(network(features), floors[rows])
            described.append(features[verdicts[rows] > HOPELESS, :TRAITS])
        self._described = np.concatenate(described)

        for_pairs, for_pool = np.split(verdicts, [len(self._open_pairs)])
        self.pair_log_odds[self._open_pairs] = for_pairs
        self._open_pairs = self._open_pairs[for_pairs > HOPELESS]
        kept = np.flatnonzero(for_pool > HOPELESS)
        self.pool.candidates, self.log_odds = self.pool.candidates.take(kept), for_pool[kept]

    @property
    def familiar(self) -> bool:
        return self._traits.familiarity > FAMILIAR

    def holes(self, network: Network) -> float:
        """How often a group of the greedy cover looks like part of one that has lost pairs.

        That is the expected number of real groups among it with a near neighbour added. `network`
        is the first, and has not judged yet.
        """
        graph, cover = self.pool.graph, np.flatnonzero(self.log_odds > 0)
        probed = self.pool.candidates.members.take(cover[:: len(cover) // CLIQUES_PROBED + 1])
        larger = Candidates.of(graph, grown(graph, probed, lenient=True))
        distinct = np.unique(larger.keys, return_index=True)[1]
        holed = larger.take(distinct[larger.missing[distinct] > 0])
        if not holed.total:
            return 0
        traits = self._traits.describe(holed, USUAL_MISSING_RATE)
        rivals = self._claims.describe(holed, logistic(np.full(holed.total, UNJUDGED)))
        return float(logistic(network(np.hstack([traits, rivals]))).sum()) / (probed.rows + 30)
