"""The two ends: an encoder from nodes to symbols, and a receiver from symbols to classes."""

import math
from dataclasses import dataclass

import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding_bag, normalize

from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.sheaf import Sheaf

HIDDEN = 32
DROPOUT = 0.5
RESTART = 0.2  # The share of a node's own embedding that each diffusion step puts back.
NEIGHBOURHOOD_MAP = 0.2  # How the made-up hyperedges start out, beside 1 for the given ones.


class NodeEncoder(nn.Module):
    """Embeds each node's features, and diffuses them over a learned sheaf (HISR Eq. 29)."""

    def __init__(
        self, features: sparse.csr_array, graph: Hypergraph, symbols: int, steps: int
    ) -> None:
        super().__init__()
        self.graph, self.steps = graph, steps
        self.columns = torch.tensor(features.indices, dtype=torch.long)
        self.starts = torch.tensor(features.indptr[:-1], dtype=torch.long)
        self.values = torch.tensor(features.data)
        self.words = nn.Parameter(0.05 * torch.randn(features.shape[1], HIDDEN))
        self.projection = nn.Linear(HIDDEN, symbols)
        self.log_maps = nn.Parameter(torch.zeros(graph.role_count, symbols))
        self.first_maps = torch.ones(graph.role_count, 1)
        self.first_maps[-1] = NEIGHBOURHOOD_MAP

    def forward(self) -> Tensor:
        """Every node's symbols: (nodes, symbols), each row of unit power."""
        values = dropout(self.values, DROPOUT, self.training)
        hidden = embedding_bag(
            self.columns, self.words, self.starts, mode="sum", per_sample_weights=values
        )
        own: Tensor = self.projection(dropout(hidden.relu(), DROPOUT, self.training))
        sheaf = Sheaf(self.graph, self.first_maps * self.log_maps.exp())
        embeddings = own
        for _ in range(self.steps):
            embeddings = torch.lerp(embeddings - sheaf.linear_laplacian(embeddings), own, RESTART)
        return unit_power(embeddings)


@dataclass(frozen=True, eq=False)
class ClassReceiver:
    """Takes each class for a Gaussian cloud round a prototype, so one model serves every channel.

    With gains `g` and noise variances `σ²`, class `c` scores `-Σ (y - g μ_c)² / 2(σ² + g² s²)`.
    """

    prototypes: Tensor  # (classes, symbols) the μ_c
    spread: float  # s

    def __call__(self, symbols: Tensor, gains: Tensor, variances: Tensor | float) -> Tensor:
        """(nodes, classes) logits, from arrays of (nodes, symbols)."""
        weights = gains / (variances + (gains * self.spread).square())
        means = self.prototypes.T
        return (weights * symbols) @ means - (weights * gains) @ means.square() / 2


def unit_power(embeddings: Tensor) -> Tensor:
    """Scale each row to a mean power of 1 a symbol."""
    return normalize(embeddings) * math.sqrt(embeddings.shape[1])


def class_codewords(classes: int, symbols: int) -> Tensor:
    """(classes, symbols) points of unit power that repel each other: a simplex, where one fits."""
    points = torch.randn(classes, symbols, requires_grad=True)
    optimizer = torch.optim.Adam([points], lr=0.1)
    for _ in range(200):
        optimizer.zero_grad()
        torch.autograd.backward(torch.pdist(normalize(points)).square().mul(-2).logsumexp(0))
        optimizer.step()
    return unit_power(points.detach())
