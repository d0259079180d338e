"""A hypergraph as flat incidence arrays, and hyperedge dropout (HISR Eq. 39)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from semwire.knowledge.base import FactTable


@dataclass(frozen=True, eq=False)
class Hypergraph:
    """Each incidence `v ◁ e` is one entry of `members` and `roles`, hyperedge after hyperedge.

    A role is a relation and a position in it. Roles are numbered relation after relation.

    >>> graph = Hypergraph.of_groups([[0, 1, 2], [2, 3]], entity_count=4)
    >>> graph.edges.tolist(), graph.degrees.tolist()
    ([0, 0, 0, 1, 1], [1, 1, 2, 1])
    """

    members: Tensor  # (incidences,) entity numbers
    roles: Tensor  # (incidences,) role numbers
    sizes: Tensor  # (hyperedges,) the paper's δ_e
    relations: Tensor  # (hyperedges,) relation numbers
    entity_count: int
    role_count: int
    relation_count: int

    @classmethod
    def of_facts(cls, table: FactTable, entity_count: int, arities: Sequence[int]) -> Self:
        """One hyperedge for each stored fact. `arities` has an entry for each relation."""
        relations, starts, members, counts = (torch.tensor(column).long() for column in table)
        arity = torch.tensor(arities, dtype=torch.long)
        first_roles = arity.cumsum(0) - arity
        sizes = starts.diff()
        shifts = (first_roles[relations] - starts[:-1]).repeat_interleave(sizes)
        roles = torch.arange(len(members)) + shifts
        everything = cls(members, roles, sizes, relations, entity_count, sum(arities), len(arities))
        return everything.keeping(counts > 0)

    @classmethod
    def of_groups(cls, groups: Sequence[Sequence[int]], entity_count: int) -> Self:
        """Unordered hyperedges: one relation, with one role."""
        members = torch.tensor([member for group in groups for member in group], dtype=torch.long)
        sizes = torch.tensor([len(group) for group in groups], dtype=torch.long)
        roles, relations = torch.zeros_like(members), torch.zeros_like(sizes)
        return cls(members, roles, sizes, relations, entity_count, 1, 1)

    @cached_property
    def edges(self) -> Tensor:
        """The hyperedge of each incidence: (incidences,)."""
        return torch.repeat_interleave(self.sizes)

    @cached_property
    def degrees(self) -> Tensor:
        """How many incidences each entity has: (entities,)."""
        return torch.bincount(self.members, minlength=self.entity_count)

    @cached_property
    def pairs(self) -> tuple[Tensor, Tensor]:
        """Every two incidences of one hyperedge, as the earlier ones and the later ones."""
        incidences = torch.arange(len(self.members), device=self.members.device)
        followers = self.sizes.cumsum(0)[self.edges] - incidences - 1
        earlier = torch.repeat_interleave(followers)
        first_pairs = followers.cumsum(0) - followers
        ranks = torch.arange(len(earlier), device=earlier.device) - first_pairs[earlier]
        return earlier, earlier + 1 + ranks

    def incidences_by_relation(self) -> tuple[Tensor, ...]:
        """For each relation, the numbers of its incidences in rising order."""
        relations = self.relations[self.edges]
        sizes = torch.bincount(relations, minlength=self.relation_count).tolist()
        return torch.split(relations.argsort(stable=True), sizes)

    def keeping(self, kept: Tensor) -> Self:
        """The same entities, with only the hyperedges that a (hyperedges,) mask marks."""
        incidences = kept[self.edges]
        return replace(
            self,
            members=self.members[incidences],
            roles=self.roles[incidences],
            sizes=self.sizes[kept],
            relations=self.relations[kept],
        )

    def dropout(self, rate: float, generator: torch.Generator) -> Self:
        """Drop each hyperedge with probability `rate`, the paper's ρ (Eq. 39)."""
        draws = torch.rand(len(self.sizes), generator=generator, device=generator.device)
        return self.keeping(draws.to(self.sizes.device) >= rate)

    def to(self, device: torch.device | str) -> Self:
        arrays = {name: getattr(self, name) for name in ("members", "roles", "sizes", "relations")}
        return replace(self, **{name: array.to(device) for name, array in arrays.items()})

    def edge_means(self, values: Tensor) -> Tensor:
        """Average (incidences, d) over each hyperedge: (hyperedges, d)."""
        sums = values.new_zeros(len(self.sizes), values.shape[1]).index_add(0, self.edges, values)
        return sums / self.sizes[:, None]

    def entity_sums(self, values: Tensor) -> Tensor:
        """Sum (incidences, ...) over each entity: (entities, ...)."""
        zeros = values.new_zeros(self.entity_count, *values.shape[1:])
        return zeros.index_add(0, self.members, values)
