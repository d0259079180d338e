"""Trains the subspace codebook through a noisy channel (HISR Eqs. 5-6, 35).

A fact's first `d_r` symbols are `h = Σ_p role_p ∘ row(v_p)`. Rows start as the principal components
of the scorer's embeddings after diffusion, plus a random part (Eq. 1's `C_v`) that tells near twins
apart. Training then rewards a decoder for naming the right entity or, failing that, a similar one.
"""

import math
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize

from semwire.arrays import Floats
from semwire.knowledge.base import KnowledgeBase
from semwire.link.profile import LearnedRows
from semwire.subspaces.diffusion import diffuse
from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.projection import find_subspaces
from semwire.subspaces.sheaf import Sheaf

WIDTH = 32
SMALLEST_DIMENSION = 16
IDENTITY_SHARE = 0.25  # Of a row's power, before training.
MISS_WEIGHT = 4.0  # The price, in nats, of landing on an entity that has nothing in common.
TRAINING_SNR_DB = (-3.0, 10.0)
STEPS = 300
BATCH = 128
MOST_FACTS = 20_000  # Larger knowledge bases are thinned by hyperedge dropout (Eq. 39).


def train_codebook(
    knowledge: KnowledgeBase, embeddings: Floats, seed: int = 0, seconds: float = 3.0
) -> LearnedRows:
    """Learn a row for each name and a vector for each role, from (entities, d) embeddings.

    The result repeats under a seed, unless `seconds` run out before the last step.
    """
    deadline = time.monotonic() + seconds
    generator = torch.Generator().manual_seed(seed)
    arities = [relation.arity for relation in knowledge.relations]
    graph = Hypergraph.of_facts(knowledge.table, len(knowledge.entities), arities)
    stored = _members_by_relation(graph, arities)
    thinned = graph.dropout(1 - MOST_FACTS / max(len(graph.sizes), 1), generator)

    meanings = torch.tensor(embeddings, dtype=torch.float32)
    meanings = normalize(meanings - meanings.mean(0))
    rows = _first_rows(thinned, meanings, generator)
    subspaces = find_subspaces(Sheaf.trivial(thinned, WIDTH), rows, SMALLEST_DIMENSION)
    roles = [
        torch.randn(arity, dimension, generator=generator).sign()
        for arity, dimension in zip(arities, subspaces.dimensions.tolist(), strict=True)
    ]
    if len(thinned.sizes):
        _train(rows, roles, stored, meanings, generator, lambda: time.monotonic() < deadline)

    rows = _unit_power(rows.detach())
    rows -= rows.mean(0)
    return LearnedRows(
        names=list(knowledge.entities),
        rows=rows.numpy(),
        roles={
            relation: _scaled(vectors.detach(), rows, facts).numpy()
            for relation, vectors, facts in zip(knowledge.relations, roles, stored, strict=True)
            if rows[facts[:BATCH]].any()
        },
    )


def _members_by_relation(graph: Hypergraph, arities: list[int]) -> list[Tensor]:
    """For each relation, its facts as (facts, arity) entity numbers."""
    relations = graph.relations[graph.edges]
    sizes = torch.bincount(relations, minlength=len(arities)).tolist()
    members = graph.members[relations.argsort(stable=True)].split(sizes)
    return [own.view(-1, arity) for own, arity in zip(members, arities, strict=True)]


def _first_rows(graph: Hypergraph, meanings: Tensor, generator: torch.Generator) -> Tensor:
    """(entities, WIDTH) rows whose columns go from the most telling to the least."""
    sheaf = Sheaf.trivial(graph, meanings.shape[1])
    smooth = diffuse(sheaf.nonlinear_laplacian, meanings, steps=2).embeddings
    axes = torch.linalg.eigh(smooth.T @ smooth).eigenvectors.flip(1)[:, :WIDTH]
    shared = _unit_power(_padded(smooth @ axes))
    own = torch.randn(shared.shape, generator=generator)
    return math.sqrt(1 - IDENTITY_SHARE) * shared + math.sqrt(IDENTITY_SHARE) * own


def _train(
    rows: Tensor,
    roles: list[Tensor],
    stored: list[Tensor],
    meanings: Tensor,
    generator: torch.Generator,
    has_time: Callable[[], bool],
) -> None:
    """Adjust rows and roles in place. Each step sends a batch of one relation's facts."""
    optimizers = (
        torch.optim.SparseAdam([rows.requires_grad_()], lr=0.02),
        torch.optim.Adam([vectors.requires_grad_() for vectors in roles], lr=0.02),
    )
    shares = torch.tensor([float(len(facts)) for facts in stored])
    relations = torch.multinomial(shares, STEPS, replacement=True, generator=generator)
    snrs_db = torch.empty(STEPS).uniform_(*TRAINING_SNR_DB, generator=generator)
    for relation, snr_db in zip(relations.tolist(), snrs_db.tolist(), strict=True):
        if not has_time():
            break
        facts, vectors = stored[relation], roles[relation]
        slots = facts[torch.randint(len(facts), (BATCH,), generator=generator)].T
        terms = _unit_power(embedding(slots, rows, sparse=True))[..., : vectors.shape[1]]
        posterior = _decode(terms * vectors[:, None], 10 ** (-snr_db / 10), generator)
        right = (posterior * (slots[:, :, None] == slots[:, None])).sum(2)
        distances = 1 - meanings[slots] @ meanings[slots].mT
        loss = MISS_WEIGHT * (posterior * distances).sum(2) - (right + 1e-9).log()
        torch.autograd.backward(loss.mean())
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()


def _decode(terms: Tensor, noise_variance: float, generator: torch.Generator) -> Tensor:
    """Send the sum of (arity, facts, d_r) terms through noise, and decode it slot by slot.

    As on the link, earlier slots are subtracted and later ones count as Gaussian noise. The batch
    itself supplies the candidates, so the result is an (arity, facts, facts) posterior.
    """
    terms = terms / terms.sum(0).square().mean().sqrt()
    later = terms.sum(0) - terms.cumsum(0)
    noise = math.sqrt(noise_variance) * torch.randn(terms.shape[1:], generator=generator)
    spread = (noise_variance + later.var(1, keepdim=True)).sqrt()
    heard = (terms + later - later.mean(1, keepdim=True) + noise) / spread
    candidates = terms / spread
    return (heard @ candidates.mT - candidates.square().sum(2)[:, None] / 2).softmax(2)


def _scaled(vectors: Tensor, rows: Tensor, facts: Tensor) -> Tensor:
    """Pad (arity, d_r) role vectors to WIDTH, at the scale that gives `facts` mean power 1."""
    sample = facts[:: math.ceil(len(facts) / MOST_FACTS)]
    symbols = (rows[sample, : vectors.shape[1]] * vectors).sum(1)
    return _padded(vectors / symbols.square().mean().sqrt())


def _unit_power(rows: Tensor) -> Tensor:
    return normalize(rows, dim=-1) * math.sqrt(WIDTH)


def _padded(columns: Tensor) -> Tensor:
    return torch.nn.functional.pad(columns, (0, WIDTH - columns.shape[1]))
