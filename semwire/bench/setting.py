"""All that an experiment is given: the data, the sample sizes, the seed and the baselines."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, TypeVar

from semwire.bench.baselines.bit_pipe import BitPipe
from semwire.bench.baselines.bits import Packing, code_lengths
from semwire.bench.corpus import Corpus, Models
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.home import Home
from semwire.inference.prediction import Predictor
from semwire.link.profile import Profile
from semwire.local import LocalLink
from semwire.nodes.structure import Structure

Item = TypeVar("Item")
Fading = Literal["none", "rayleigh"]

FADINGS: dict[Fading, str] = {"none": "AWGN", "rayleigh": "Rayleigh"}
MESSAGE = 64


@dataclass(frozen=True)
class Plan:
    """How much to measure."""

    facts: int = 640  # Sent at each point of a sweep.
    blocks: int = 600  # Coded at each point of a baseline. 0 leaves those baselines out.
    splits: int = 3  # Of the nodes.
    snrs_db: tuple[float, ...] = (-6, 0, 10)
    minutes: float = 1.0  # To fit, where no home is given.
    seed: int = 0


@dataclass(frozen=True)
class Setting:
    """Whatever is slow to make is made when an experiment first asks for it."""

    corpus: Corpus
    plan: Plan
    home: Home | None = None
    nodes: Structure | None = None
    cache: Path | None = None
    report: Callable[[str], None] = lambda line: None

    @cached_property
    def models(self) -> Models:
        if self.home:
            return Models.load(self.home, self.corpus)
        return Models.fit(self.corpus, 60 * self.plan.minutes, self.plan.seed, self.report)

    @cached_property
    def pipe(self) -> BitPipe | None:
        return BitPipe(self.plan.blocks, self.plan.seed, self.cache) if self.plan.blocks else None

    @cached_property
    def test(self) -> list[Fact]:
        """The test facts of trained relations, shuffled."""
        relations = {fact.signature for fact in self.corpus.train}
        facts = [fact for fact in self.corpus.test if fact.signature in relations]
        return random.Random(self.plan.seed).sample(facts, len(facts))

    @property
    def facts(self) -> list[Fact]:
        """The sample that every scheme is measured on."""
        return self.test[: self.plan.facts]

    @cached_property
    def packed_bits(self) -> list[int]:
        """The size of each fact of the sample, with a dictionary for each role."""
        return list(map(Packing(self.corpus.everything).bits, self.facts))

    @cached_property
    def compressed_bits(self) -> float:
        """The mean size of a fact of the sample, compressed with the link's own prior."""
        return float(code_lengths(self.models.prior, self.facts).mean())

    def channel(self, snr_db: float, fading: Fading = "none") -> ChannelSettings:
        return ChannelSettings(snr_db=snr_db, fading=fading, seed=self.plan.seed)

    def link(
        self,
        channel: ChannelSettings,
        prior: Predictor | None = None,
        profile: Profile | None = None,
    ) -> LocalLink:
        """A new link, warmed as a receiver's is at its start. It has seen no earlier point."""
        link = LocalLink(prior or self.models.prior, profile or self.models.profile, channel)
        link.decoder.warm_up()
        return link


def messages(facts: list[Item], size: int = MESSAGE) -> list[list[Item]]:
    return [facts[start : start + size] for start in range(0, len(facts), size)]
