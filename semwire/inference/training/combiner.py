"""Fits the combiner to held-out facts, by the likelihood of their slots."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from semwire.arrays import Floats
from semwire.inference.combiner import corrections
from semwire.inference.deadline import Deadline
from semwire.inference.judge import Judge
from semwire.inference.network import Weights, sum_by
from semwire.inference.opinions import Opinion
from semwire.inference.shortlist import CANDIDATE_FEATURES, QUERY_FEATURES
from semwire.inference.training.settings import Report
from semwire.inference.training.split import Cases

WIDTH = 48
MAX_EPOCHS = 30
MIN_STEPS = 100  # An epoch goes over few lessons several times.
ASSURED_LESSONS, ASSURED_STEPS = 100, 300  # No deadline cuts these.
MIN_LESSONS = 8
"""With fewer lessons than this the first guesses are the safer ones."""


class Lesson(NamedTuple):
    """One batch of queries as the combiner sees them, and what each part gave to the answer."""

    features: Tensor  # (candidates, CANDIDATE_FEATURES)
    owners: Tensor  # (candidates,)
    query_features: Tensor  # (queries, QUERY_FEATURES)
    roles: Tensor  # (queries,)
    guesses: Tensor  # (candidates,)
    bulk_guesses: Tensor  # (queries, opinions)
    right: Tensor  # (candidates,) 1 for the answer
    bulk_right: Tensor  # (queries, opinions) the answer's share of each bulk

    def surprisal(self, weights: Weights) -> Tensor:
        """The bits that each answer costs. Shape: (queries,)."""
        listed, bulks = self.guesses, self.bulk_guesses
        if weights:
            for_listed, for_bulks = corrections(weights, *self[:4])
            listed, bulks = listed * for_listed.exp(), bulks * for_bulks.exp()
        total = sum_by(self.owners, listed, len(bulks)) + bulks.sum(1)
        right = sum_by(self.owners, listed * self.right, len(bulks))
        bits: Tensor = -((right + (bulks * self.bulk_right).sum(1)) / total + 1e-12).log2()
        return bits


def prepare_lessons(judge: Judge, cases: Cases, deadline: Deadline) -> list[Lesson]:
    """Work through the cases in order until the deadline, 64 to a lesson."""
    lessons: list[Lesson] = []
    for start in range(0, len(cases.answers), 64):
        if deadline.passed and len(lessons) >= ASSURED_LESSONS:
            break
        lessons.append(_lesson(judge, cases[start : start + 64]))
    return lessons


def _lesson(judge: Judge, cases: Cases) -> Lesson:
    parts, done = [], 0
    for queries in judge.batches(cases.queries):
        opinions, shortlist, roles = judge.prepare(queries)
        owners, answers = shortlist.owners, cases.answers[done : done + len(roles)]
        right = shortlist.entities == answers[owners]
        views = opinions.about(np.arange(len(answers)), answers).opinions
        views[owners[right]] = 0
        bulk_right = (views / (shortlist.bulk_masses + 1e-30)).clip(max=1)
        inputs = shortlist.features, owners + done, shortlist.query_features, roles
        parts.append((*inputs, shortlist.guesses, shortlist.bulk_guesses, right, bulk_right))
        done += len(roles)
    return Lesson(*(torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True)))


def fit_combiner(
    lessons: list[Lesson], role_count: int, deadline: Deadline, report: Report
) -> dict[str, Floats]:
    """Return the weights that do best on the first tenth of the lessons, which is not trained on.

    They are a running average of the steps, so they are settled whenever training ends.
    """
    if len(lessons) < MIN_LESSONS:
        return {}
    checks, lessons = lessons[: len(lessons) // 10 + 1], lessons[len(lessons) // 10 + 1 :]
    network = _Network(lessons[:32], role_count)
    average = {name: weight.detach().clone() for name, weight in network.weights().items()}
    optimizer = torch.optim.AdamW(network.parameters(), 0.005, weight_decay=0.05, fused=True)
    best: Weights = {}
    fewest, misses, steps = mean_surprisal(checks, best), 0, 0
    for epoch in range(1, MAX_EPOCHS + 1):
        for at in torch.randperm(max(len(lessons), MIN_STEPS)).tolist():
            weights, steps = network.weights(), steps + 1
            loss = lessons[at % len(lessons)].surprisal(weights).mean()
            optimizer.zero_grad()
            torch.autograd.backward(loss + 1e-3 * weights["roles"].square().sum())
            optimizer.step()
            for name, weight in weights.items():  # About the last fifth of the steps so far.
                average[name].lerp_(weight.detach(), 5 / (steps + 4))
            if deadline.passed and steps >= ASSURED_STEPS:
                break
        optimizer.param_groups[0]["lr"] *= 0.9
        weights = {name: weight.clone() for name, weight in average.items()}
        bits = mean_surprisal(checks, weights)
        report(f"Combiner, epoch {epoch}: {bits:.3f} bits a slot")
        best, fewest, misses = (weights, bits, 0) if bits < fewest else (best, fewest, misses + 1)
        if misses == 3 or (deadline.passed and steps >= ASSURED_STEPS):
            break
    return {name: tensor.numpy() for name, tensor in best.items()}


@torch.no_grad()
def mean_surprisal(lessons: Iterable[Lesson], weights: Weights) -> float:
    return float(torch.cat([lesson.surprisal(weights) for lesson in lessons]).mean())


class _Network(torch.nn.Module):
    """Learns on standardized features, and folds the standardization into the weights."""

    def __init__(self, lessons: list[Lesson], role_count: int) -> None:
        super().__init__()
        features = torch.cat([lesson.features for lesson in lessons])
        query_features = torch.cat([lesson.query_features for lesson in lessons])
        self.means = features.mean(0).nan_to_num(), query_features.mean(0)
        self.spreads = features.std(0).nan_to_num() + 0.5, query_features.std(0) + 0.5

        def layer(inputs: int, outputs: int) -> Tensor:
            return torch.randn(inputs, outputs) / math.sqrt(inputs)

        self.raw = torch.nn.ParameterDict(
            {
                "query": layer(QUERY_FEATURES, WIDTH),
                "query_bias": torch.zeros(WIDTH),
                "roles": torch.zeros(role_count + 1, WIDTH),
                "setting": layer(WIDTH, WIDTH) / 2,
                "first": layer(CANDIDATE_FEATURES, WIDTH),
                "first_bias": torch.zeros(WIDTH),
                "second": layer(WIDTH, WIDTH // 3),
                "second_bias": torch.zeros(WIDTH // 3),
                "last": torch.randn(WIDTH // 3) / 10,
                "direct": torch.zeros(CANDIDATE_FEATURES),
                "bulk": torch.zeros(WIDTH, len(Opinion)),
                "bulk_bias": torch.zeros(len(Opinion)),
            }
        )

    def weights(self) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = dict(self.raw.items())
        for name, mean, spread in zip(("first", "query"), self.means, self.spreads, strict=True):
            weights[name] = weights[name] / spread[:, None]
            weights[f"{name}_bias"] = weights[f"{name}_bias"] - mean @ weights[name]
        weights["direct"] = weights["direct"] / self.spreads[0]
        weights["bulk_bias"] = weights["bulk_bias"] + self.means[0] @ weights["direct"]
        return weights
