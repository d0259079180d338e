"""One example of each kind of plug-in. The last two are the HISR paper as printed.

SEMWIRE_CODEBOOK=examples.plugins:SignCodebook semwire up
SEMWIRE_CODEBOOK=examples.plugins:MeanAndRelu semwire up
SEMWIRE_IMPAIRMENT=examples.plugins:AdditiveRayleigh semwire up
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from semwire.arrays import Floats
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase
from semwire.link.codebook import ROW_SCALE, IdentityCodebook
from semwire.link.events import Frame
from semwire.link.words import Word, digest


class SignCodebook(IdentityCodebook):
    """A codebook of ±1 rows. It keeps the link's search, rounds and check word."""

    def rows(self, words: Sequence[Word]) -> NDArray[np.int8]:
        return (np.sign(super().rows(words) + 0.5) * round(1 / ROW_SCALE)).astype(np.int8)


class MeanAndRelu:
    """HISR Eq. 5, h = ReLU(W·mean(z_v) + b_r), decoded to the nearest stored fact (Eq. 7).

    W is the identity and the embeddings are untrained. The mean forgets the entities' order.
    """

    def encode(self, facts: Sequence[Fact], symbols_per_fact: int) -> Floats:
        def vector(word: Word) -> torch.Tensor:
            seeded = torch.Generator().manual_seed(int.from_bytes(digest(word, 7)))
            return torch.randn(1024, generator=seeded).repeat(16)[:symbols_per_fact]

        rows = []
        for fact in facts:
            mean = torch.stack([vector(name or "") for name in fact.entities]).mean(dim=0)
            variance = 1 / len(fact.entities) + 0.25
            rows.append(torch.relu(mean + vector(fact.signature) / 2) * (2 / variance) ** 0.5)
        return torch.stack(rows).numpy()

    def decode(
        self, values: Floats, gains: Floats, variances: Floats, knowledge: KnowledgeBase
    ) -> list[tuple[Fact, float]]:
        stored = list(knowledge)
        codes = self.encode(stored, values.shape[1])
        scores = (values * gains / variances) @ codes.T - (gains**2 / variances) @ codes.T**2 / 2
        chances, nearest = torch.from_numpy(scores).softmax(dim=1).max(dim=1)
        return [(stored[at], p) for at, p in zip(nearest.tolist(), chances.tolist(), strict=True)]


class AdditiveRayleigh:
    """What the HISR authors' code calls Rayleigh: not fading, but added Rayleigh noise."""

    power = 0.1

    def apply(self, frame: Frame, rng: Generator) -> Frame:
        noise = rng.rayleigh(np.sqrt(self.power / 2), len(frame.symbols))
        variance = frame.noise_variance + self.power
        return replace(frame, symbols=frame.symbols + noise, noise_variance=variance)
