"""Trains the subspace codebook through a noisy channel (HISR Eqs. 5-6, 35).

A fact's first `d_r` symbols are `h = Σ_p role_p ∘ row(v_p)`. Rows start as the principal components
of the scorer's embeddings after diffusion, plus a random part (Eq. 1's `C_v`) that tells near twins
apart. Training then rewards a decoder for naming the right entity or, failing that, a similar one.
"""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding, normalize

from semwire.arrays import Floats
from semwire.knowledge.base import KnowledgeBase
from semwire.link.profile import LEARNED_COLUMNS, LearnedRows
from semwire.subspaces.diffusion import diffuse
from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.projection import find_subspaces
from semwire.subspaces.sheaf import Sheaf

SMALLEST_DIMENSION = 16
IDENTITY_SHARE = 0.4  # Of a row's power, before training.
MISS_WEIGHT = 4.0  # The price, in nats, of landing on an entity that has nothing in common.
OVERLAP_WEIGHT = 1.0
TRAINING_SNR_DB = (-3.0, 10.0)
FEWEST_SYMBOLS = 8  # A one-shot budget may end before d_r, so shorter prefixes are trained too.
STEPS = 200
BATCH = 128
IMAGINED_FACTS = 4
MOST_FACTS = 20_000  # Larger knowledge bases are thinned by hyperedge dropout (Eq. 39).


def train_codebook(
    knowledge: KnowledgeBase, embeddings: Floats, seed: int = 0, seconds: float = 3.0
) -> LearnedRows:
    """Learn a row for each name and a vector for each role, from (entities, d) embeddings.

    The result repeats under a seed, unless `seconds` run out before the last step.
    """
    if not len(knowledge):
        return LearnedRows([], np.zeros((0, LEARNED_COLUMNS), np.float32), {})
    deadline = time.monotonic() + seconds
    generator = torch.Generator().manual_seed(seed)
    arities = [relation.arity for relation in knowledge.relations]
    graph = Hypergraph.of_facts(knowledge.table, len(knowledge.entities), arities)
    stored = _members_by_relation(graph, arities)
    thinned = graph.dropout(1 - MOST_FACTS / len(knowledge), generator)

    meanings = torch.tensor(embeddings, dtype=torch.float32)
    meanings = normalize(meanings - meanings.mean(0))
    rows = _first_rows(thinned, _centred_by_role(graph, meanings), generator)
    subspaces = find_subspaces(Sheaf.trivial(thinned, LEARNED_COLUMNS), rows, SMALLEST_DIMENSION)
    roles = [
        torch.randn(arity, dimension, generator=generator).sign()
        for arity, dimension in zip(arities, subspaces.dimensions.tolist(), strict=True)
    ]
    _train(rows, roles, stored, meanings, generator, lambda: time.monotonic() < deadline)

    rows = _unit_power(rows.detach())
    rows -= rows.mean(0)
    return LearnedRows(
        names=list(knowledge.entities),
        rows=rows.numpy(),
        roles={
            relation: _scaled(vectors.detach(), rows, facts).numpy()
            for relation, vectors, facts in zip(knowledge.relations, roles, stored, strict=True)
        },
    )


def _members_by_relation(graph: Hypergraph, arities: list[int]) -> list[Tensor]:
    """For each relation, its facts as (facts, arity) entity numbers."""
    members = (graph.members[own] for own in graph.incidences_by_relation())
    return [own.view(-1, arity) for own, arity in zip(members, arities, strict=True)]


def _centred_by_role(graph: Hypergraph, vectors: Tensor) -> Tensor:
    """Take from each entity the mean of the roles that it plays: sending that would say nothing."""
    places = graph.members.numpy(), graph.roles.numpy()
    shape = graph.entity_count, graph.role_count
    plays = sparse.csr_array((np.ones(len(graph.members), np.float32), places), shape)
    role_means = plays.T @ vectors.numpy() / plays.sum(axis=0).clip(min=1)[:, None]
    return vectors - torch.tensor(plays @ role_means / plays.sum(axis=1).clip(min=1)[:, None])


def _first_rows(graph: Hypergraph, meanings: Tensor, generator: torch.Generator) -> Tensor:
    """(entities, LEARNED_COLUMNS) rows whose columns go from the most telling to the least."""
    sheaf = Sheaf.trivial(graph, meanings.shape[1])
    smooth = diffuse(sheaf.nonlinear_laplacian, meanings, steps=2).embeddings
    axes = torch.linalg.eigh(smooth.T @ smooth).eigenvectors.flip(1)[:, :LEARNED_COLUMNS]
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
    optimizers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.SparseAdam([rows.requires_grad_()], lr=0.02),
        torch.optim.Adam([vectors.requires_grad_() for vectors in roles], lr=0.02),
    )
    shares = torch.tensor([float(len(facts)) for facts in stored])
    relations = torch.multinomial(shares, STEPS, replacement=True, generator=generator)
    snrs_db = torch.empty(STEPS).uniform_(*TRAINING_SNR_DB, generator=generator)
    for relation, snr_db in zip(relations.tolist(), snrs_db.tolist(), strict=True):
        if not has_time():
            break
        facts = stored[relation]
        slots = facts[torch.randint(len(facts), (BATCH,), generator=generator)].T
        sent = torch.randint(FEWEST_SYMBOLS, roles[relation].shape[1] + 1, (), generator=generator)
        vectors = normalize(roles[relation][:, : int(sent)], dim=0)
        chosen = _unit_power(embedding(slots, rows, sparse=True))
        terms = chosen[..., : int(sent)] * vectors[:, None]
        posterior = _decode(terms, vectors.square(), 10 ** (-snr_db / 10), generator)
        right = (posterior * (slots[:, :, None] == slots[:, None])).sum(2)
        distances = 1 - meanings[slots] @ meanings[slots].mT
        errors = MISS_WEIGHT * (posterior * distances).sum(2) - (right + 1e-9).log()
        torch.autograd.backward(errors.mean() + OVERLAP_WEIGHT * _overlap(terms, vectors))
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()


def _overlap(terms: Tensor, vectors: Tensor) -> Tensor:
    """How far a fact's terms are from orthogonal, each with its role's share of the power.

    The link's search takes them to be so. Left free, training makes them cancel each other.
    """
    products = torch.einsum("pfd,qfd->fpq", terms, terms)
    return (products - vectors.square().sum(1).diag()).square().sum((1, 2)).mean() / terms.shape[2]


def _decode(
    terms: Tensor, shares: Tensor, noise_variance: float, generator: torch.Generator
) -> Tensor:
    """Send the sums of (arity, facts, symbols) terms through noise, and decode slot by slot.

    As on the link, earlier slots are subtracted, and later ones count as noise with their shares
    of the power. The batch supplies the candidates, so the posterior is (arity, facts, facts).
    """
    noise = math.sqrt(noise_variance) * torch.randn(terms.shape[1:], generator=generator)
    spread = (noise_variance + (1 - shares.cumsum(0)).clamp(min=0)).sqrt()[:, None]
    heard = (terms.sum(0) + noise - (terms.cumsum(0) - terms)) / spread
    candidates = terms / spread
    return (heard @ candidates.mT - candidates.square().sum(2)[:, None] / 2).softmax(2)


def _scaled(vectors: Tensor, rows: Tensor, facts: Tensor) -> Tensor:
    """Pad (arity, d_r) role vectors, at the scale that gives each symbol of `facts` power 1.

    A few facts of random rows are counted in, or a rare relation's next fact could be far too loud.
    """
    sample = facts[:: len(facts) // MOST_FACTS + 1]
    symbols = (rows[sample, : vectors.shape[1]] * vectors).sum(1)
    energy = symbols.square().sum(0) + IMAGINED_FACTS * vectors.square().sum(0)
    return _padded(vectors / (energy / (len(sample) + IMAGINED_FACTS)).sqrt())


def _unit_power(rows: Tensor) -> Tensor:
    return normalize(rows, dim=-1) * math.sqrt(LEARNED_COLUMNS)


def _padded(columns: Tensor) -> Tensor:
    return torch.nn.functional.pad(columns, (0, LEARNED_COLUMNS - columns.shape[1]))
