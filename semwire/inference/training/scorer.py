"""Trains the subspace scorer on randomly masked facts, until held-out facts stop ranking better."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from semwire.inference.deadline import Deadline
from semwire.inference.training.contest import BATCH, Contest
from semwire.inference.training.settings import Report
from semwire.inference.training.split import Cases, Sample, Split

EMBEDDING_RATE, ROLE_RATE, LAYER_RATE = 0.1, 0.02, 0.001
FACTS_A_ROUND = 50_000
FIRST_CHECK, CHECK_GROWTH, PATIENCE = 128, 1.25, 3
"""Checks come ever further apart, so training ends once doubling it has gained nothing."""


def fit_scorer(
    split: Split, contest: Contest, deadline: Deadline, report: Report
) -> dict[str, Tensor]:
    """Return the best running average of the weights, so they are settled whenever time ends."""
    learner = _Learner(contest)
    average = best = learner.snapshot()
    highest, misses, next_check = 0.0, 0, FIRST_CHECK
    for step, cases in enumerate(_batches(split, contest), 1):
        learner.learn(cases)
        if step % 8 == 0:
            learner.blend_into(average, share=5 / (step / 8 + 4))
        if step < (FIRST_CHECK if deadline.passed else next_check):
            continue
        quality = contest.reciprocal_rank(average)
        report(f"Scorer, step {step:,}: held-out reciprocal rank {quality:.3f}")
        misses = 0 if quality > highest + 3e-4 else misses + 1
        if quality > highest:
            best, highest = {name: tensor.clone() for name, tensor in average.items()}, quality
        if misses == PATIENCE or deadline.passed:
            break
        next_check = max(step + FIRST_CHECK, int(step * CHECK_GROWTH))
    return best


def _batches(split: Split, contest: Contest) -> Iterator[Cases]:
    """Most queries lack one slot. The others are the decoder's prefixes, or lack several."""
    rng = contest.rng
    while True:
        sample = Sample.of_rows(split.table, split.draw(FACTS_A_ROUND, rng))
        cases = contest.renumbered(sample.mixed(rng, prefixes=0.2, subsets=0.05))
        order = rng.permutation(len(cases.answers))
        for batch in np.array_split(order, -(-len(order) // BATCH)):
            yield cases[batch]


class _Learner:
    """Adam for the shared weights, and Adagrad, with one rate a row, for the embeddings in use."""

    def __init__(self, contest: Contest) -> None:
        self.contest = contest
        size, pairs = contest.recipe.dimension, int(contest.first_pairs[-1])
        between_slots = np.concatenate([1 - np.eye(arity).ravel() for arity in contest.arities])
        binds = torch.tensor(between_slots, dtype=torch.float32)[:, None]
        layers = {
            "expand": torch.randn(size, 2 * size) / size**0.5,
            "contract": torch.zeros(2 * size, size),
        }
        roles = {
            "keep": binds * (0.5 + 0.3 * torch.randn(pairs, size)),
            "swap": binds * 0.3 * torch.randn(pairs, size),
            "expand_bias": torch.zeros(pairs, 2 * size),
            "biases": torch.tensor(np.log(contest.frequencies) / 2),
        }
        device = contest.device
        self.weights = {name: w.to(device).requires_grad_() for name, w in (layers | roles).items()}
        self.embeddings = (0.03 * torch.randn(len(contest.entities), size)).to(device)
        self.squared_gradients = torch.full((len(contest.entities), 1), 1e-8, device=device)
        groups = [
            {"params": [self.weights[n] for n in layers], "lr": LAYER_RATE, "weight_decay": 0.1},
            {"params": [self.weights[n] for n in roles], "lr": ROLE_RATE, "weight_decay": 0},
        ]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def learn(self, cases: Cases) -> None:
        used: list[Tensor] = []

        def embed(rows: Tensor) -> Tensor:
            used.extend([rows, self.embeddings.index_select(0, rows).requires_grad_()])
            return used[-1]

        self.optimizer.zero_grad()
        torch.autograd.backward(self.contest.training_loss(self.weights, embed, cases))
        self.optimizer.step()
        rows, gradients = used[0], used[1].grad
        assert gradients is not None
        self.squared_gradients.index_add_(0, rows, gradients.square().mean(1, keepdim=True))
        rates = EMBEDDING_RATE * self.squared_gradients[rows].rsqrt()
        self.embeddings.index_add_(0, rows, -rates * gradients)

    def snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self._current().items()}

    def blend_into(self, average: dict[str, Tensor], share: float) -> None:
        for name, tensor in self._current().items():
            average[name].lerp_(tensor, share)

    def _current(self) -> dict[str, Tensor]:
        return {n: w.detach() for n, w in self.weights.items()} | {"embeddings": self.embeddings}
