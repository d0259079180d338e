"""The facts that a benchmark runs on, and the models fitted to them."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from semwire import samples
from semwire.errors import InvalidInputError, NotFoundError
from semwire.facts import Fact
from semwire.files import read_facts
from semwire.fitting import fit
from semwire.home import Home
from semwire.inference.prior import Prior
from semwire.link.profile import Profile


@dataclass(frozen=True)
class Corpus:
    name: str
    train: list[Fact]
    valid: list[Fact]
    test: list[Fact]

    @classmethod
    def sample(cls) -> Self:
        flights = samples.flights()
        return cls("flights", flights.known, [], flights.held_out)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read `train.txt`, `test.txt` and, if it is there, `valid.txt`."""

        def split(name: str) -> list[Fact]:
            return read_facts(folder / f"{name}.txt").gapless().facts

        valid = split("valid") if (folder / "valid.txt").exists() else []
        corpus = cls(folder.resolve().name, split("train"), valid, split("test"))
        if not {f.signature for f in corpus.test} & {f.signature for f in corpus.train}:
            raise InvalidInputError(f"test.txt and train.txt in {folder} share no relation")
        return corpus

    @property
    def everything(self) -> list[Fact]:
        return self.train + self.valid + self.test

    @property
    def names(self) -> list[str]:
        return sorted({name for fact in self.everything for name in fact.entities if name})


class Models(NamedTuple):
    """What a fitted home holds, with every name of the corpus declared."""

    prior: Prior
    profile: Profile
    groups: bytes | None

    @classmethod
    def load(cls, home: Home, corpus: Corpus) -> Self:
        """Read a home that was fitted to the corpus's training facts. It is left as it was."""
        with home.log(create=False) as log:
            knowledge = log.load()
            prior, profile, groups = (log.model(kind) for kind in ("prior", "profile", "groups"))
        if prior is None or profile is None:
            raise NotFoundError(f"{home.path} holds no model: run `semwire fit` first")
        if set(knowledge) != set(corpus.train):
            raise InvalidInputError(
                f"{home.path} must hold the training facts of {corpus.name} and no others, "
                "or the figures would mean nothing. Leave out --home to fit afresh."
            )
        knowledge.update({}, corpus.names)
        return cls(Prior(knowledge, prior), Profile.from_bytes(profile), groups)

    @classmethod
    def fit(cls, corpus: Corpus, seconds: float, seed: int, report: Callable[[str], None]) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            home = Home(folder, database_url="")
            splits = corpus.train, corpus.valid, corpus.names
            fit(home, *splits, seconds=seconds, seed=seed, report=report)
            return cls.load(home, corpus)
