"""Who tends to fill a role, whatever the rest of the fact is."""

import numpy as np

from semwire.arrays import Floats
from semwire.facts import MAX_ARITY
from semwire.inference.index import ROLE_CACHE_BYTES, Index, incidences, runs

SAMPLED_MEMBERS = 256
SAMPLED_FACTS = 8
KINDRED_ROLES = 4


class Roles:
    """Describes roles from the live knowledge base, and keeps that until the next update."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._described: dict[tuple[int, int], Floats] = {}
        self._revision = index.revision

    def describe(self, relation: int, position: int) -> Floats:
        """Weigh each entity as a regular of the role, and as a newcomer. Shape: (2, entities)."""
        held = len(self._described) * 2 * self.index.degrees.nbytes
        if self._revision != self.index.revision or held > ROLE_CACHE_BYTES:
            self._described.clear()
            self._revision = self.index.revision
        if (relation, position) not in self._described:
            counts = self.index.role_counts(relation, position)
            newcomers = np.zeros_like(counts)
            for role, weight in self._kindred(relation * MAX_ARITY + position, counts):
                present = self.index.role_counts(*divmod(role, MAX_ARITY)) > 0
                share = weight / max(int(np.count_nonzero(present)), 1)
                newcomers += present.astype(np.float32) * float(share)
            self._described[relation, position] = np.stack([counts, newcomers * (counts == 0)])
        return self._described[relation, position]

    def _kindred(self, role: int, counts: Floats) -> list[tuple[int, float]]:
        """The other roles that this one's rarest members play, and how much they play each."""
        table, postings = self.index.source.table, self.index.postings
        rare = np.flatnonzero(counts == counts.min(where=counts > 0, initial=np.inf))
        rare = rare[:: len(rare) // SAMPLED_MEMBERS + 1]
        lengths = postings.lengths[rare]
        sampled = np.minimum(lengths, SAMPLED_FACTS)
        whose, places = runs(sampled)
        rows = postings.rows[postings.starts[rare][whose] + places * (lengths // sampled)[whose]]
        owners, positions, members = incidences(table, rows)
        roles = table.relations[rows][owners] * MAX_ARITY + positions
        played = (members == rare[whose][owners]) & (roles != role)
        weights = np.bincount(roles[played], 1 / sampled[whose][owners][played]) / max(len(rare), 1)
        most = np.argsort(-weights, kind="stable")[:KINDRED_ROLES].tolist()
        return [(other, weights[other]) for other in most if weights[other] > 0]
