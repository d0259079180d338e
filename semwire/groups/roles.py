"""The relation and order that suit a group, from the roles that its members have played."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints, kernel
from semwire.facts import MAX_ARITY
from semwire.groups.ragged import Ragged

UNTYPED = -1
NOVELTY = 0.3
"""How many facts' worth of belief that an entity takes roles as all entities do."""


class Casting(NamedTuple):
    """For each group, its most probable relation and order."""

    relations: Ints  # (groups,) int64, or UNTYPED where no member has been in one of that arity
    ordered: Ragged  # The members: in the relation's order, or else as given
    probabilities: Floats  # (groups,) of that relation and order, given that the group is a fact
    evidence: Floats  # (groups,) log P(members | a fact of this arity) - log Π P(member)


class Roles:
    """Naive Bayes over roles, where a role is a relation r and a position p in it.

        P(r, order | members) ∝ P(r) Π_p P(role (r, p) | member at p) / P(role (r, p))

    The best order and the sum over all k! orders come from one pass over the 2^k subsets.
    """

    def __init__(
        self, facts: Ragged, relations: Ints, arities: Ints, tallies: Floats, nodes: int
    ) -> None:
        """Count roles in `facts` of node numbers, where a negative one is someone else.

        `relations` has one number a fact, or UNTYPED. `arities` and `tallies` have one a relation:
        its arity, and how many facts the whole knowledge base has of it.
        """
        owners = facts.owners
        counted = (facts.items >= 0) & (relations[owners] != UNTYPED)
        positions = np.arange(len(owners)) - facts.starts[owners]
        roles = (relations[owners] * MAX_ARITY + positions)[counted]
        players = facts.items[counted].astype(np.int64)
        span = max(len(arities), 1) * MAX_ARITY
        codes, counts = np.unique(players * span + roles, return_counts=True)
        player, role = np.divmod(codes, span)

        self._arities = arities.astype(np.int64)
        self._shares = (tallies + 1) / (tallies + 1).sum()
        self._played = Ragged.sized(np.bincount(player, minlength=nodes), role)
        self._floors = NOVELTY / (np.bincount(players, minlength=nodes) + NOVELTY)
        role_shares = self._shares[role // MAX_ARITY] / (self._shares @ self._arities)
        self._lifts = counts / (NOVELTY * role_shares)

    def cast(self, groups: Ragged, max_arity: int = MAX_ARITY) -> Casting:
        """Type each group that has at most `max_arity` members."""
        casting = Casting(
            np.full(groups.rows, UNTYPED),
            Ragged(groups.starts, groups.items.copy()),
            np.zeros(groups.rows),
            np.zeros(groups.rows),
        )
        largest = min(max_arity, int(self._arities.max(initial=0)))
        _cast(
            *groups,
            *self._played,
            self._lifts,
            self._floors,
            self._arities,
            self._shares,
            np.bincount(self._arities, self._shares).astype(np.float64),
            np.ones((len(self._arities), largest, largest)),
            np.empty((2, 1 << largest)),
            np.zeros((2, len(self._arities)), np.int64),
            casting.relations,
            casting.ordered.items,
            casting.probabilities,
            casting.evidence,
        )
        return casting


@kernel
def _weigh_orders(lifts: Floats, size: int, subsets: Floats) -> None:
    """For each subset of members in the first positions: the sum over its orders, and the best."""
    subsets[0, 0] = subsets[1, 0] = 1.0
    for subset in range(1, 1 << size):
        position = -1
        for member in range(size):
            position += subset >> member & 1
        total = best = 0.0
        for member in range(size):
            if subset >> member & 1:
                total += subsets[0, subset ^ 1 << member] * lifts[member, position]
                best = max(best, subsets[1, subset ^ 1 << member] * lifts[member, position])
        subsets[0, subset], subsets[1, subset] = total, best


@kernel
def _read_order(lifts: Floats, subsets: Floats, members: Ints, ordered: Ints) -> None:
    """Walk back from the whole set along the best order that `_weigh_orders` found."""
    subset = (1 << len(members)) - 1
    for position in range(len(members) - 1, -1, -1):
        last, best = 0, -1.0
        for member in range(len(members)):
            weight = subsets[1, subset ^ 1 << member] * lifts[member, position]
            if subset >> member & 1 and weight > best:
                last, best = member, weight
        ordered[position] = members[last]
        subset ^= 1 << last


@kernel
def _cast(  # noqa: C901
    bounds: Ints,
    members: Ints,
    starts: Ints,
    roles: Ints,
    role_lifts: Floats,
    floors: Floats,
    arities: Ints,
    shares: Floats,
    arity_shares: Floats,
    lifts: Floats,
    subsets: Floats,
    scratch: Ints,
    relations: Ints,
    ordered: Ints,
    probabilities: Floats,
    evidence: Floats,
) -> None:
    """`lifts[r, member, position]` is relative to the member's floor, and 1 between groups."""
    touched, last_group = scratch[0], scratch[1]
    for group in range(len(bounds) - 1):
        first, end = bounds[group], bounds[group + 1]
        size, count, floor, orders = end - first, 0, 1.0, 1.0
        if size > lifts.shape[1] or arity_shares[size] == 0:
            continue
        for member in range(size):
            node = members[first + member]
            floor, orders = floor * floors[node], orders * (member + 1)
            for at in range(starts[node], starts[node + 1]):
                relation = roles[at] // MAX_ARITY
                if arities[relation] == size:
                    lifts[relation, member, roles[at] % MAX_ARITY] += role_lifts[at]
                    if last_group[relation] != group + 1:
                        touched[count], last_group[relation] = relation, group + 1
                        count += 1
        total, best = orders * arity_shares[size], 0.0
        for at in range(count):
            relation = touched[at]
            _weigh_orders(lifts[relation], size, subsets)
            total += shares[relation] * (subsets[0, (1 << size) - 1] - orders)
            if shares[relation] * subsets[1, (1 << size) - 1] > best:
                relations[group], best = relation, shares[relation] * subsets[1, (1 << size) - 1]
                _read_order(lifts[relation], subsets, members[first:end], ordered[first:end])
            for member in range(size):
                for position in range(size):
                    lifts[relation, member, position] = 1.0
        probabilities[group] = best / total
        evidence[group] = np.log(floor * total / (orders * arity_shares[size]))
