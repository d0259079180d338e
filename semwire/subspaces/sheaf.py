"""Restriction maps on a hypergraph, with their two Laplacians and energies (HISR Eqs. 16-32)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor

from semwire.subspaces.hypergraph import Hypergraph

SMALLEST_DEGREE = 1e-12  # Keeps D^(-1/2) finite for an entity that is in no hyperedge.


def transform(maps: Tensor, vectors: Tensor) -> Tensor:
    """Apply each map to its own vector (n, d). Maps are diagonal (n, d), or full (n, d, d)."""
    return maps * vectors if maps.ndim == 2 else torch.einsum("nij,nj->ni", maps, vectors)


@dataclass(frozen=True, eq=False)
class Sheaf:
    """A hypergraph with a restriction map `F` for each role (Eq. 16).

    `maps` is (roles, d) for diagonal maps, which cost O(d) an incidence and are the role vectors
    of Eq. 35, or (roles, d, d) for full ones. Embeddings are (entities, d) throughout.

    Both Laplacians are the normalized ones. They compare `x_v = F D_v^(-1/2) z_v` within each
    hyperedge, where `D_v = Σ FᵀF` over the incidences of entity `v`.
    """

    graph: Hypergraph
    maps: Tensor

    @classmethod
    def trivial(cls, graph: Hypergraph, dimension: int) -> Self:
        """Every map is the identity, which gives the ordinary hypergraph Laplacians."""
        return cls(graph, torch.ones(graph.role_count, dimension, device=graph.members.device))

    def restrict(self, embeddings: Tensor) -> Tensor:
        """`F z_v` for each incidence: (incidences, d)."""
        return transform(self._incidence_maps, embeddings.index_select(0, self.graph.members))

    def linear_laplacian(self, embeddings: Tensor) -> Tensor:
        """`Δz` of Eq. 28: each member is pulled towards the mean of its hyperedge."""
        return self._pull_back(self._deviations(embeddings))

    def dirichlet_energy(self, embeddings: Tensor) -> Tensor:
        """Eq. 27: `½ Σ_e 1/δ_e Σ_{u<v} ‖x_u - x_v‖²`, which is `½ zᵀΔz`."""
        return self._deviations(embeddings).square().sum() / 2

    def nonlinear_laplacian(self, embeddings: Tensor) -> Tensor:
        """Eq. 32: the most discrepant pair of each hyperedge is pulled together, at both ends."""
        stalks = self._stalks(embeddings)
        one, other, sizes = self._most_discrepant(stalks)
        pulls = (stalks[one] - stalks[other]) / sizes[:, None]
        forces = torch.zeros_like(stalks).index_add(0, one, pulls).index_add(0, other, -pulls)
        return self._pull_back(forces)

    def total_variation(self, embeddings: Tensor) -> Tensor:
        """Eq. 31: `½ Σ_e 1/δ_e max_{u,v} ‖x_u - x_v‖²`."""
        stalks = self._stalks(embeddings)
        one, other, sizes = self._most_discrepant(stalks)
        return ((stalks[one] - stalks[other]).square().sum(1) / sizes).sum() / 2

    @cached_property
    def _incidence_maps(self) -> Tensor:
        return self.maps.index_select(0, self.graph.roles)

    @cached_property
    def _normalizers(self) -> Tensor:
        """`D_v^(-1/2)` for each entity, diagonal or full as the maps are."""
        maps = self._incidence_maps
        if maps.ndim == 2:
            return self.graph.entity_sums(maps.square()).clamp(min=SMALLEST_DEGREE).rsqrt()
        values, vectors = torch.linalg.eigh(self.graph.entity_sums(maps.mT @ maps))
        roots: Tensor = vectors * values.clamp(min=SMALLEST_DEGREE).rsqrt()[:, None] @ vectors.mT
        return roots

    def _stalks(self, embeddings: Tensor) -> Tensor:
        return self.restrict(transform(self._normalizers, embeddings))

    def _pull_back(self, forces: Tensor) -> Tensor:
        """The adjoint of `_stalks`: from (incidences, d) to (entities, d)."""
        maps = self._incidence_maps
        restored = transform(maps if maps.ndim == 2 else maps.mT, forces)
        return transform(self._normalizers, self.graph.entity_sums(restored))

    def _deviations(self, embeddings: Tensor) -> Tensor:
        stalks = self._stalks(embeddings)
        return stalks - self.graph.edge_means(stalks).index_select(0, self.graph.edges)

    @torch.no_grad()
    def _most_discrepant(self, stalks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Eq. 17: the farthest two incidences of each hyperedge that has two, and its size."""
        graph = self.graph
        earlier, later = graph.pairs
        edges = graph.edges[earlier]
        distances = (stalks[earlier] - stalks[later]).square().sum(1)
        widest = distances.new_zeros(len(graph.sizes)).scatter_reduce(0, edges, distances, "amax")
        tied = (distances == widest[edges]).nonzero()[:, 0]
        chosen = torch.full_like(graph.sizes, -1).scatter_reduce(0, edges[tied], tied, "amax")
        has_pair = chosen >= 0
        return earlier[chosen[has_pair]], later[chosen[has_pair]], graph.sizes[has_pair]
