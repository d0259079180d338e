"""A subspace for each relation, and how many dimensions it gets (HISR Eqs. 20-26, 49-50)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from semwire.errors import InvalidInputError
from semwire.subspaces.sheaf import Sheaf

RIDGE = 1e-2  # As a share of the mean variance of a coordinate.


@dataclass(frozen=True, eq=False)
class Subspaces:
    """Each relation's directions, from the most coherent within its hyperedges to the least.

    An eigenvalue is the share of a direction's variance that lies within hyperedges: 0 where
    the members of a hyperedge always agree, and at most 1.
    """

    whiteners: Tensor  # (relations, d, d) symmetric; `z @ whitener` has unit covariance
    eigenvectors: Tensor  # (relations, d, d) orthonormal columns; P_r is the first d_r
    eigenvalues: Tensor  # (relations, d) rising
    dimensions: Tensor  # (relations,) the paper's d_r

    def basis(self, relation: int) -> Tensor:
        """(d, d_r): `z @ basis` are the coordinates of `z` in the relation's subspace."""
        kept = self.eigenvectors[relation, :, : int(self.dimensions[relation])]
        return self.whiteners[relation] @ kept

    def projectors(self) -> Tensor:
        """(relations, d, d): `z @ projector` is the part of `z` that lies in the subspace."""
        ranks = torch.arange(self.eigenvalues.shape[1], device=self.dimensions.device)
        kept = self.eigenvectors * (ranks < self.dimensions[:, None])[:, None]
        colourers: Tensor = torch.linalg.inv(self.whiteners)
        return self.whiteners @ kept @ kept.mT @ colourers

    def bits(self, counts: Sequence[int], symbol_bits: int, overhead: int = 0) -> int:
        """Eq. 49: `B = Σ_r m_r (d_r q + h)`, to send `counts[r]` embeddings of each relation."""
        return sum(
            count * (dimension * symbol_bits + overhead)
            for count, dimension in zip(counts, self.dimensions.tolist(), strict=True)
        )

    def within_budget(
        self, budget: int, counts: Sequence[int], symbol_bits: int, overhead: int = 0
    ) -> Self:
        """Eq. 50: give up directions until `bits` is at most `budget`.

        A direction costs its relation `m_r q` bits and adds `m_r λ` to the trace of what is sent,
        so the largest eigenvalue goes first. Every relation keeps one direction.
        """
        dimensions = self.dimensions.tolist()
        spare = [
            (eigenvalue, relation)
            for relation, spectrum in enumerate(self.eigenvalues.tolist())
            for eigenvalue in spectrum[1 : dimensions[relation]]
            if counts[relation]
        ]
        bits = self.bits(counts, symbol_bits, overhead)
        for _, relation in sorted(spare, reverse=True):
            if bits <= budget:
                break
            dimensions[relation] -= 1
            bits -= counts[relation] * symbol_bits
        if bits > budget:
            raise InvalidInputError(
                f"one dimension a relation takes {bits} bits, which is over the budget of {budget}"
            )
        return replace(self, dimensions=self.dimensions.new_tensor(dimensions))


@torch.no_grad()
def find_subspaces(sheaf: Sheaf, embeddings: Tensor, floor: int = 1) -> Subspaces:
    """Eq. 21: minimize `Tr(Pᵀ M_r P)` over orthonormal `P`, where `M_r = Zᵀ L_r Z`.

    `Z` is whitened over the relation's own incidences first, or else the smallest eigenvalues
    would find the directions that the relation never uses. One ridge is added to both the
    covariance and `M_r`, which sends such directions to the end, with eigenvalue 1.
    """
    graph = sheaf.graph
    stalks = sheaf.restrict(embeddings)
    deviations = stalks - graph.edge_means(stalks)[graph.edges]
    incidences = graph.incidences_by_relation()
    total = torch.stack([_moments(stalks[own] - stalks[own].mean(0)) for own in incidences])
    within = torch.stack([_moments(deviations[own]) for own in incidences])

    variance = float(total.diagonal(dim1=1, dim2=2).mean()) or 1.0
    ridge = RIDGE * variance * torch.eye(embeddings.shape[1], device=embeddings.device)
    variances, axes = torch.linalg.eigh(total + ridge)
    whiteners = axes * variances.rsqrt()[:, None] @ axes.mT
    eigenvalues, eigenvectors = torch.linalg.eigh(whiteners @ (within + ridge) @ whiteners)
    return Subspaces(whiteners, eigenvectors, eigenvalues, eigengap_dimensions(eigenvalues, floor))


def eigengap_dimensions(eigenvalues: Tensor, floor: int = 1) -> Tensor:
    """Eq. 22: `d_r = argmax_j (λ_{j+1} - λ_j)` for each rising spectrum, over `j ≥ floor`.

    The widest gap often follows the first eigenvalue, and one dimension tells few entities apart.

    >>> spectra = torch.tensor([[0.0, 0.5, 0.6, 0.9, 1.0]])
    >>> eigengap_dimensions(spectra).item(), eigengap_dimensions(spectra, floor=2).item()
    (1, 3)
    """
    relations, size = eigenvalues.shape
    if floor >= size:
        return torch.full((relations,), size, device=eigenvalues.device)
    return eigenvalues.diff()[:, floor - 1 :].argmax(1) + floor


def _moments(rows: Tensor) -> Tensor:
    """The mean of `x xᵀ` over the rows, or zero if there are none."""
    return rows.T @ rows / max(len(rows), 1)
