"""Refines trained embeddings by their neighbourhoods (HISR Eqs. 35-41 and Algorithm 1).

    ẑ_v = g₀ z_v + g₁ n_v + g₂ (diffused z_v - z_v)

`n_v` is the mean, over v's hyperedges, of the other members bound to their roles and projected on
the relation's subspace. The gates g depend on v's degree alone. They are fitted on held-out facts,
since the embeddings have already seen every stored one.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from semwire.inference.training.contest import Contest
from semwire.inference.training.split import Split
from semwire.subspaces.diffusion import diffuse
from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.projection import find_subspaces
from semwire.subspaces.sheaf import Sheaf

MAX_HYPEREDGES = 60_000
"""A larger hypergraph is thinned to this size by a higher rate of dropout."""
MAX_PROJECTED_RELATIONS = 1000
DIFFUSION_STEPS = 2
GATE_STEPS = 80


def refine(weights: dict[str, Tensor], split: Split, contest: Contest) -> dict[str, Tensor]:
    """Return the weights with refined embeddings."""
    recipe, embeddings = contest.recipe, weights["embeddings"]
    sheaf = Sheaf(_masked_hypergraph(split, contest), _restriction_maps(weights["keep"], contest))
    project = recipe.projection and len(contest.arities) <= MAX_PROJECTED_RELATIONS
    terms = [embeddings, _neighbourhoods(sheaf, embeddings, project)]
    if recipe.diffusion:
        diffused = diffuse(sheaf.nonlinear_laplacian, embeddings, steps=DIFFUSION_STEPS)
        terms.append(diffused.embeddings - embeddings)

    rarity = sheaf.graph.degrees.clamp(min=1).float().rsqrt()
    traits = torch.stack([torch.ones_like(rarity), rarity], dim=1)
    gates = torch.zeros(2, len(terms), device=contest.device, requires_grad=True)

    def embed(rows: Tensor) -> Tensor:
        opened = torch.split(traits[rows] @ gates, 1, dim=1)
        parts = (gate * term[rows] for gate, term in zip(opened, terms, strict=True))
        return sum(parts, start=embeddings[rows])

    optimizer = torch.optim.Adam([gates])
    for step in range(GATE_STEPS):
        optimizer.param_groups[0]["lr"] = 0.06 * (1 - step / GATE_STEPS)
        optimizer.zero_grad()
        torch.autograd.backward(contest.held_out_loss(weights, embed))
        optimizer.step()
    everyone = torch.arange(len(embeddings), device=contest.device)
    return weights | {"embeddings": embed(everyone).detach()}


def _masked_hypergraph(split: Split, contest: Contest) -> Hypergraph:
    """Eq. 39, over the hyperedges whose members all have embeddings."""
    graph = Hypergraph.of_facts(split.table, len(split.entities), contest.arities.tolist())
    members = torch.from_numpy(contest.numbers).long()[graph.members]
    whole = torch.bincount(graph.edges[members < 0], minlength=len(graph.sizes)) == 0
    graph = replace(graph, members=members, entity_count=len(contest.entities)).keeping(whole)
    rate = max(contest.recipe.hyperedge_dropout, 1 - MAX_HYPEREDGES / max(len(graph.sizes), 1))
    return graph.dropout(rate, torch.default_generator).to(contest.device)


def _restriction_maps(keep: Tensor, contest: Contest) -> Tensor:
    """Diagonal maps F with F_j ∘ F_p as near as can be to the scorer's role vectors a(r, j, p).

    In each coordinate that is the leading eigenvector of a relation's (arity, arity) matrix.
    """
    maps = []
    for pairs in torch.split(keep, np.square(contest.arities).tolist()):
        arity = round(len(pairs) ** 0.5)
        matrices = pairs.T.reshape(-1, arity, arity) * (1 - torch.eye(arity, device=keep.device))
        values, vectors = torch.linalg.eigh((matrices + matrices.mT) / 2)
        maps.append((vectors[..., -1] * values[:, -1:].clamp(min=0).sqrt()).T)
    return torch.cat(maps)


def _neighbourhoods(sheaf: Sheaf, embeddings: Tensor, project: bool) -> Tensor:
    """Eqs. 35-36. Shape: (entities, d)."""
    graph, bound = sheaf.graph, sheaf.restrict(embeddings)
    others = (graph.edge_means(bound) * graph.sizes[:, None])[graph.edges] - bound
    if project:
        subspaces = find_subspaces(sheaf, embeddings, floor=embeddings.shape[1] // 2)
        relations = graph.relations[graph.edges]
        for relation, projector in enumerate(subspaces.projectors()):
            others[relations == relation] @= projector
    return graph.entity_sums(others * sheaf.maps[graph.roles]) / graph.degrees.clamp(min=1)[:, None]
