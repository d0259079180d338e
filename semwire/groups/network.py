"""A small perceptron in NumPy, which turns a candidate's features into log-odds.

It is not in torch, whose import alone takes longer than most reconstructions.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from semwire.arrays import Bools, Floats

HIDDEN = (64, 32)
BATCH = 256
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.1
JITTER = 0.3
"""Noise on the standardized features, which keeps a small knowledge base from being memorized."""


class Examples(NamedTuple):
    """Candidates whose truth is known."""

    features: Floats  # (examples, features) float32
    real: Bools  # (examples,)
    weights: Floats  # (examples,) how often each is drawn, relative to the others


class Network(NamedTuple):
    """Rectified layers. The last row of each matrix is its bias."""

    layers: tuple[Floats, ...]
    bounds: Floats  # (2, features): the range seen in training, past which it does not extrapolate

    def __call__(self, features: Floats) -> Floats:
        return _activations(self.layers, np.clip(features, *self.bounds))[-1][:, 0]

    @classmethod
    def fit(cls, examples: Examples, steps: int, rng: np.random.Generator) -> Self:
        """Minimize the cross-entropy with AdamW, at a rate that falls linearly to zero."""
        mean, scale = examples.features.mean(0), examples.features.std(0) + np.float32(0.05)
        inputs = (examples.features - mean) / scale
        shapes = [(ins + 1, outs) for ins, outs in pairwise((len(mean), *HIDDEN, 1))]
        layers = tuple(rng.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in shapes)
        momenta = [(np.zeros_like(layer), np.zeros_like(layer)) for layer in layers]
        jitter = JITTER * rng.standard_normal((16 * BATCH, len(mean)), np.float32)
        # Real candidates can be rare. They are drawn more often, and the last bias undoes that.
        real_share = np.average(examples.real, weights=examples.weights)
        boost = max(1.0, 0.25 / (real_share + 1e-4))
        weights = examples.weights * np.where(examples.real, boost, 1)
        draws = rng.multinomial(steps * BATCH, weights / weights.sum())
        batches = rng.permutation(np.repeat(np.arange(len(inputs)), draws)).reshape(steps, BATCH)

        for step, batch in enumerate(batches):
            noisy = inputs[batch] + jitter[step * 97 % (15 * BATCH) :][:BATCH]
            gradients = _gradients(layers, noisy, examples.real[batch])
            rate = LEARNING_RATE * (1 - step / steps) * (1 - 0.99 ** (step + 1)) ** 0.5
            for layer, gradient, (first, second) in zip(layers, gradients, momenta, strict=True):
                first += 0.1 * (gradient - first)
                second += 0.01 * (gradient**2 + 1e-16 - second)
                layer -= rate * (first / np.sqrt(second) + WEIGHT_DECAY * layer)

        layers[-1][-1] -= np.log(boost)
        layers[0][:-1] /= scale[:, None]
        layers[0][-1] -= mean @ layers[0][:-1]
        return cls(layers, np.stack([examples.features.min(0), examples.features.max(0)]))


def logistic(log_odds: Floats) -> Floats:
    probabilities: Floats = 0.5 + 0.5 * np.tanh(0.5 * log_odds)
    return probabilities


def _activations(layers: tuple[Floats, ...], features: Floats) -> list[Floats]:
    activations = [features]
    for layer in layers:
        output = activations[-1] @ layer[:-1]
        output += layer[-1]
        activations.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    return activations


def _gradients(layers: tuple[Floats, ...], features: Floats, real: Bools) -> list[Floats]:
    *inputs, log_odds = _activations(layers, features)
    error = (logistic(log_odds) - real[:, None]) / len(real)
    gradients = []
    for layer, below in zip(layers[::-1], inputs[::-1], strict=True):
        gradients.append(np.vstack([below.T @ error, error.sum(0)]))
        if below is not features:
            error = (error @ layer[:-1].T) * (below > 0)
    return gradients[::-1]
