"""The subspace builder against the claims of the HISR paper, on small sheaves."""

from itertools import combinations

import numpy as np
import pytest
import torch

from semwire.errors import InvalidInputError
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase
from semwire.subspaces.diffusion import aggregate, diffuse
from semwire.subspaces.hypergraph import Hypergraph
from semwire.subspaces.projection import RIDGE, Subspaces, find_subspaces
from semwire.subspaces.sheaf import Sheaf

DIMENSION = 3


def hypergraph_of(knowledge):
    arities = [relation.arity for relation in knowledge.relations]
    return Hypergraph.of_facts(knowledge.table, len(knowledge.entities), arities)


def hyperedges(graph):
    return torch.arange(len(graph.members)).split(graph.sizes.tolist())


@pytest.fixture
def graph():
    """Facts of one to four entities, and a name that is in none."""
    rng = np.random.default_rng(0)
    facts = [
        Fact("r", tuple(map(str, rng.choice(12, arity, replace=False))))
        for arity in rng.integers(1, 5, 30)
    ]
    return hypergraph_of(KnowledgeBase.of(facts, ["alone"]))


@pytest.fixture(params=["diagonal", "full"])
def sheaf(request, graph):
    torch.manual_seed(0)
    shape = (DIMENSION,) if request.param == "diagonal" else (DIMENSION, DIMENSION)
    return Sheaf(graph, torch.randn(graph.role_count, *shape, dtype=torch.float64))


@pytest.fixture
def embeddings(graph):
    generator = torch.Generator().manual_seed(1)
    return torch.randn(graph.entity_count, DIMENSION, dtype=torch.float64, generator=generator)


def test_roles_follow_relation_and_position_and_removed_facts_are_left_out():
    gone = Fact("pair", ("b", "c"))
    knowledge = KnowledgeBase.of([Fact("pair", ("a", "b")), gone, Fact("trio", ("c", "a", "d"))])
    knowledge.update({gone: 0})
    graph = hypergraph_of(knowledge)
    assert graph.members.tolist() == [0, 1, 2, 0, 3]
    assert graph.roles.tolist() == [0, 1, 2, 3, 4]
    assert graph.relations.tolist() == [0, 1]


def test_aggregation_is_equation_1(graph, embeddings):
    transforms = torch.randn(graph.relation_count, DIMENSION, DIMENSION, dtype=torch.float64)
    corrections = torch.randn_like(embeddings)
    expected = corrections.clone()
    for relation, edge in zip(graph.relations, hyperedges(graph), strict=True):
        members = graph.members[edge]
        expected[members] += transforms[relation] @ embeddings[members].mean(0)
    assert torch.allclose(aggregate(graph, embeddings, transforms, corrections), expected.relu())


def test_energies_are_equations_27_and_31(sheaf, embeddings):
    graph = sheaf.graph
    maps = (sheaf.maps if sheaf.maps.ndim == 3 else sheaf.maps.diag_embed())[graph.roles]

    def stalk(incidence):
        entity = graph.members[incidence]
        values, vectors = torch.linalg.eigh(sum(f.T @ f for f in maps[graph.members == entity]))
        return maps[incidence] @ vectors @ values.rsqrt().diag() @ vectors.T @ embeddings[entity]

    terms = [
        [(stalk(u) - stalk(v)).square().sum() / (2 * len(edge)) for u, v in combinations(edge, 2)]
        for edge in hyperedges(graph)
    ]
    assert torch.isclose(sheaf.dirichlet_energy(embeddings), sum(map(sum, terms)))
    assert torch.isclose(sheaf.total_variation(embeddings), sum(map(max, filter(None, terms))))


def test_a_linear_step_contracts_the_energy_by_equation_30(sheaf, embeddings):
    units = torch.eye(embeddings.numel(), dtype=torch.float64).view(-1, *embeddings.shape)
    laplacian = torch.stack([sheaf.linear_laplacian(unit).flatten() for unit in units])
    assert torch.allclose(laplacian, laplacian.T)
    spectrum = torch.linalg.eigvalsh(laplacian)
    contraction = (1 - spectrum[spectrum > 1e-9]).square().max()
    assert spectrum.min() > -1e-9
    assert contraction < 1
    for _ in range(10):
        after = diffuse(sheaf.linear_laplacian, embeddings, rate=1, steps=1).embeddings
        assert sheaf.dirichlet_energy(after) <= contraction * sheaf.dirichlet_energy(embeddings)
        embeddings = after


def test_each_laplacian_is_the_gradient_of_its_energy(sheaf, embeddings):
    direction, step = torch.randn_like(embeddings), 1e-6
    for laplacian, energy in [
        (sheaf.linear_laplacian, sheaf.dirichlet_energy),
        (sheaf.nonlinear_laplacian, sheaf.total_variation),
    ]:
        rise = energy(embeddings + step * direction) - energy(embeddings - step * direction)
        assert torch.isclose((laplacian(embeddings) * direction).sum(), rise / (2 * step))


def test_a_tie_pulls_one_pair_only():
    sheaf = Sheaf.trivial(Hypergraph.of_groups([[0, 1, 2]], 3), 3)
    pulls = sheaf.nonlinear_laplacian(torch.eye(3))
    assert pulls.any(1).sum() == 2
    assert not pulls.sum(0).any()


def test_algorithm_1_lowers_the_total_variation_and_stops_by_its_rule(sheaf, embeddings):
    def run(steps):
        return diffuse(sheaf.nonlinear_laplacian, embeddings, steps=steps, tolerance=0.05)

    final = run(500)
    path = [run(steps).embeddings for steps in range(final.steps + 1)]
    variations = [float(sheaf.total_variation(point)) for point in path]
    assert variations == sorted(variations, reverse=True)
    assert final.converged
    assert not run(final.steps - 1).converged
    assert (path[-1] - path[-2]).norm() < 0.05 * path[-2].norm()
    assert torch.equal(final.embeddings[-1], embeddings[-1])  # The name that is in no fact.


def test_dropout_keeps_whole_hyperedges_at_its_rate():
    graph = Hypergraph.of_groups([[at, at + 1, at + 2] for at in range(4000)], 4002)
    kept = graph.dropout(0.3, torch.Generator().manual_seed(0))
    assert len(kept.sizes) == pytest.approx(2800, abs=100)
    assert (kept.members.view(-1, 3).diff() == 1).all()
    nothing = Sheaf.trivial(graph.dropout(1, torch.Generator()), 2)
    assert not nothing.nonlinear_laplacian(torch.ones(4002, 2)).any()


@pytest.fixture
def planted():
    """Members of a hyperedge agree on 3 directions, differ on 4, and never use the last."""
    torch.manual_seed(2)
    shared = torch.randn(200, 3).repeat_interleave(3, 0) + 0.1 * torch.randn(600, 3)
    embeddings = torch.cat([shared, torch.randn(600, 4), torch.zeros(600, 1)], 1)
    graph = Hypergraph.of_groups(torch.arange(600).view(-1, 3).tolist(), 600)
    return Sheaf.trivial(graph, 8), embeddings


def test_the_eigengap_finds_the_shared_directions_and_not_the_unused_one(planted):
    subspaces = find_subspaces(*planted)
    assert subspaces.dimensions.tolist() == [3]
    assert subspaces.basis(0)[3:].abs().max() < 0.1
    (projector,) = subspaces.projectors()
    assert torch.allclose(projector @ projector, projector, atol=1e-5)
    assert find_subspaces(*planted, floor=5).dimensions.item() >= 5
    assert find_subspaces(*planted, floor=9).dimensions.item() == 8


def test_the_projection_minimizes_the_trace(planted):
    sheaf, embeddings = planted
    subspaces = find_subspaces(sheaf, embeddings)
    laplacian = torch.block_diag(*[torch.eye(3) - 1 / 3] * 200)
    ridge = RIDGE * embeddings.var(0, correction=0).mean() * torch.eye(8)
    whitener, best = subspaces.whiteners[0], subspaces.eigenvectors[0, :, :3]
    projected = whitener @ (embeddings.T @ laplacian @ embeddings / 600 + ridge) @ whitener
    least = (best.T @ projected @ best).trace()
    assert torch.isclose(least, subspaces.eigenvalues[0, :3].sum(), atol=1e-5)
    for distance in torch.logspace(-2, 1, 50):
        rival = torch.linalg.qr(best + distance * torch.randn(8, 3)).Q
        assert (rival.T @ projected @ rival).trace() > least


def test_a_relation_with_no_facts_left_gets_a_finite_subspace(graph, embeddings):
    sheaf = Sheaf.trivial(graph.keeping(graph.relations != 1), DIMENSION)
    assert find_subspaces(sheaf, embeddings.float()).projectors().isfinite().all()


def test_a_bit_budget_gives_up_the_least_coherent_directions_first():
    identity = torch.eye(3).expand(2, 3, 3)
    spectra = torch.tensor([[0.1, 0.2, 0.3], [0.1, 0.6, 0.9]])
    subspaces = Subspaces(identity, identity, spectra, torch.tensor([3, 3]))
    message = {"counts": [10, 5], "symbol_bits": 4, "overhead": 2}
    assert subspaces.bits(**message) == 210
    for budget, dimensions in [(210, [3, 3]), (209, [3, 2]), (170, [3, 1]), (90, [1, 1])]:
        assert subspaces.within_budget(budget, **message).dimensions.tolist() == dimensions
    with pytest.raises(InvalidInputError, match="takes 90 bits"):
        subspaces.within_budget(89, **message)
