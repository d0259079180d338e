"""How embeddings spread over a hypergraph: aggregation (HISR Eq. 1) and Algorithm 1."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.sheaf import transform

Operator = Callable[[Tensor], Tensor]


class Diffusion(NamedTuple):
    embeddings: Tensor  # (entities, d)
    steps: int  # How many were taken.
    converged: bool  # Whether the stopping rule ended it, and not the cap on steps.


def aggregate(
    graph: Hypergraph,
    embeddings: Tensor,
    transforms: Tensor,
    corrections: Tensor,
    activation: Operator = torch.relu,
) -> Tensor:
    """Eq. 1: `z_v ← σ(Σ_{e ∋ v} W_e mean_{u ∈ e} z_u + C_v)`.

    Embeddings and corrections `C` are (entities, d). Hyperedges of one relation share a transform
    `W`, which is diagonal (relations, d) or full (relations, d, d).
    """
    means = graph.edge_means(embeddings.index_select(0, graph.members))
    messages = transform(transforms.index_select(0, graph.relations), means)
    return activation(graph.entity_sums(messages.index_select(0, graph.edges)) + corrections)


def diffuse(
    laplacian: Operator,
    embeddings: Tensor,
    *,
    rate: float = 0.5,
    steps: int = 20,
    tolerance: float = 1e-3,
    activation: Operator | None = None,
) -> Diffusion:
    """Algorithm 1: `Z ← σ(Z - η ΔZ)`, until `‖Z' - Z‖ < ε ‖Z‖` or for at most `steps` steps.

    `laplacian` is either of a sheaf's, `rate` is η and `tolerance` is ε. With no activation this
    is Eq. 33, and `torch.relu` gives the algorithm as printed.
    """
    for step in range(1, steps + 1):
        before = embeddings
        embeddings = before - rate * laplacian(before)
        if activation is not None:
            embeddings = activation(embeddings)
        if torch.dist(embeddings, before) < tolerance * torch.linalg.vector_norm(before):
            return Diffusion(embeddings, step, converged=True)
    return Diffusion(embeddings, steps, converged=False)
