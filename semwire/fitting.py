"""Fitting a home: facts go into its log, and the models trained on it are published together."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from semwire.facts import Fact, Relation
from semwire.groups.training import fit_groups
from semwire.home import Home
from semwire.inference.deadline import Deadline
from semwire.inference.model import Model
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.delta import Delta
from semwire.knowledge.log import Log
from semwire.link.profile import LearnedRows, Profile

MAX_CODEBOOK_NAMES = 200_000
"""With more names than this, a profile has no subspace codebook."""


class Fitted(NamedTuple):
    """What a home holds after fitting."""

    version: str
    facts: int
    names: int
    relations: int
    bits_per_fact: float | None  # What a held-out fact costs under the prior, given its relation.
    seconds: float

    @classmethod
    def of(
        cls, knowledge: KnowledgeBase, version: object, bits: float | None, started: float
    ) -> Self:
        sizes = len(knowledge), len(knowledge.entities), len(knowledge.relations)
        return cls(str(version), *sizes, bits, time.monotonic() - started)


def fit(
    home: Home,
    facts: Iterable[Fact],
    valid: Iterable[Fact] = (),
    names: Iterable[str] = (),
    *,
    roles: Mapping[Relation, Sequence[str]] | None = None,
    aliases: Mapping[str, str] | None = None,
    seconds: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    report: Callable[[str], None] = lambda line: None,
) -> Fitted:
    """Add facts to a home, and train on all that it then holds. `valid` facts are not added.

    The same facts given twice are added once. The previous models serve until the last step.
    """
    from semwire.inference.training import checked_device, compile_kernels, one_thread, train_model

    started = time.monotonic()
    checked_device(device)
    compile_kernels()
    deadline = Deadline(seconds)
    with home.log() as log, one_thread():
        _append_once(log, Delta.of(facts), Delta.of(names=names, roles=roles, aliases=aliases))
        knowledge = log.load()
        report("Learning which cliques are groups")
        allowed = deadline.share(0.12).seconds
        groups = fit_groups(knowledge, previous=log.model("groups"), seed=seed, seconds=allowed)
        allowed = deadline.sparing(0.12, at_most=15).seconds
        model = train_model(
            knowledge, valid, seconds=allowed, seed=seed, device=device, report=report
        )
        report("Training the subspace codebook")
        profile = Profile(model.surprisal, _codebook(knowledge, model, seed, deadline.share(0.6)))
        blobs = {"prior": model.to_bytes(), "profile": profile.to_bytes(), "groups": groups}
        version = log.publish(blobs)
    return Fitted.of(knowledge, version, _bits_per_fact(knowledge, model), started)


def fit_plain_groups(
    home: Home,
    groups: Sequence[Sequence[str]],
    names: Iterable[str] = (),
    *,
    seconds: float | None = None,
    seed: int = 0,
) -> Fitted:
    """Teach a home's reconstruction groups with no order and no relation. This needs no torch."""
    started, deadline = time.monotonic(), Deadline(seconds)
    with home.log() as log:
        _append_once(log, Delta.of(names=[*names, *(name for group in groups for name in group)]))
        knowledge, previous = log.load(), log.model("groups")
        blob = fit_groups(knowledge, groups, previous=previous, seed=seed, seconds=deadline.seconds)
        version = log.publish({"groups": blob})
    return Fitted.of(knowledge, version, None, started)


def _codebook(
    knowledge: KnowledgeBase, model: Model, seed: int, deadline: Deadline
) -> LearnedRows | None:
    """Learn rows from the scorer's embeddings."""
    from semwire.subspaces.codebook import train_codebook

    if not model.scorer or len(knowledge.entities) > MAX_CODEBOOK_NAMES:
        return None
    trained = model.scorer["embeddings"]
    embeddings = np.zeros((len(knowledge.entities), trained.shape[1]), np.float32)
    embeddings[[knowledge.entities.find(name) for name in model.entities]] = trained
    return train_codebook(knowledge, embeddings, seed=seed, seconds=deadline.left)


def _bits_per_fact(knowledge: KnowledgeBase, model: Model) -> float | None:
    """None if there were too few facts to hold any out."""
    if not model.combiner:
        return None
    costs = np.array([sum(model.surprisal[relation]) for relation in knowledge.relations])
    return float(np.average(costs[knowledge.table.relations], weights=knowledge.table.counts))


def _append_once(log: Log, *deltas: Delta) -> None:
    for delta in deltas:
        if delta != Delta():
            log.append(delta, id=delta.fingerprint)
