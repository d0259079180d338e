"""Trains the prior: the patterns' records, then the scorer, then the combiner over both."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from semwire.arrays import Floats, Ints
from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.inference.deadline import Deadline
from semwire.inference.index import Index
from semwire.inference.judge import Judge
from semwire.inference.model import Model
from semwire.inference.network import first_rows
from semwire.inference.patterns import Patterns
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior
from semwire.inference.training.combiner import Lesson, fit_combiner, prepare_lessons
from semwire.inference.training.contest import Contest
from semwire.inference.training.refinement import refine
from semwire.inference.training.scorer import fit_scorer
from semwire.inference.training.settings import Recipe, Report
from semwire.inference.training.split import Cases, Sample, Split
from semwire.knowledge.base import KnowledgeBase

MIN_PATTERN_FACTS, MAX_PATTERN_FACTS = 1000, 60_000
MAX_LESSON_QUERIES = 72_000
MIN_SCORER_CHECKS = 100
REFINEMENT_SECONDS = 20
REPEAT_SHARE = 0.03
"""The combiner also sees this share of stored facts, so that a repeat always stays cheap."""


def train_model(
    knowledge: KnowledgeBase,
    valid: Iterable[Fact] = (),
    *,
    seconds: float | None = None,
    seed: int = 0,
    device: str = "cpu",
    recipe: Recipe = Recipe(),  # noqa: B008 (it is frozen)
    report: Report = lambda line: None,
) -> Model:
    """Train on the stored facts, and tune and calibrate on `valid` or a held-out part of them.

    Each stage stops by itself, or at its share of `seconds`, but only after the little work without
    which the prior would be poor: a few seconds in all. Compiling the kernels is not counted. A run
    that time does not cut short repeats under its seed. The knowledge base is left as it was.
    """
    compile_kernels()
    deadline, rng = Deadline(seconds), np.random.default_rng(seed)
    split = Split.of(knowledge, valid, rng)
    if not split.table.counts.any():
        return Model()
    index = Index(split)
    reach = int(np.clip(np.count_nonzero(split.table.counts) // 64, 256, 2048))
    report("Trying patterns")
    trials = _pattern_trials(split, rng, deadline.share(0.1))
    model = Model(list(split.relations), patterns=Patterns.learn(index, trials, reach))

    with one_thread(), _torch_seeded(seed):
        contest = Contest(index, split.held_out.completions(), recipe, rng, device)
        if recipe.scorer and len(contest.held_out.answers) >= MIN_SCORER_CHECKS:
            allowed = deadline.sparing(0.6, at_most=30 + 0.08 * deadline.left)
            names = [split.entities[number] for number in contest.entities.tolist()]
            model = replace(model, entities=names, scorer=_scorer(split, contest, allowed, report))
        report("Weighing held-out facts")
        cases = _lesson_cases(split, rng)
        lessons = prepare_lessons(Judge(index, model), cases, deadline.share(0.45))
        roles = int(first_rows(model.relations)[-1])
        model = replace(model, combiner=fit_combiner(lessons, roles, deadline.share(0.85), report))
    return replace(model, surprisal=_surprisal(model, lessons, cases, len(split.entities)))


def compile_kernels() -> None:
    """Compile what training runs. Only the first call after installation takes long."""
    Prior(KnowledgeBase()).warm_up()


def checked_device(device: str) -> None:
    """Refuse a device that torch cannot compute on here."""
    try:
        torch.ones(1, device=device).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InvalidInputError(f"torch cannot use the device {device!r}: {reason}") from error


@contextmanager
def one_thread() -> Iterator[None]:
    """The steps are so small that, on a busy machine, threads mostly wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _torch_seeded(seed: int) -> Iterator[None]:
    """Also rounds the tiniest floats to 0: a softmax makes many, and a CPU is slow on them."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(False)


def _scorer(
    split: Split, contest: Contest, deadline: Deadline, report: Report
) -> dict[str, Floats]:
    """Train the scorer, and refine it unless time is short."""
    if deadline.left < 2 * REFINEMENT_SECONDS:
        weights = fit_scorer(split, contest, deadline, report)
    else:
        weights = fit_scorer(split, contest, deadline.sparing(1, REFINEMENT_SECONDS), report)
        weights = refine(weights, split, contest)
        report(f"Refined: held-out reciprocal rank {contest.reciprocal_rank(weights):.3f}")
    return {name: tensor.cpu().numpy() for name, tensor in weights.items()}


def _pattern_trials(
    split: Split, rng: np.random.Generator, deadline: Deadline
) -> Iterator[tuple[Queries, Ints, Ints]]:
    drawn = split.draw(MAX_PATTERN_FACTS, rng)
    for start in range(0, len(drawn), 128):
        rows = drawn[start : start + 128]
        sample = Sample.of_rows(split.table, rows)
        for cases in sample.completions(), sample.mixed(rng, prefixes=0.75, subsets=0.25):
            yield cases.queries, cases.answers, rows[cases.facts]
        if deadline.passed and start >= MIN_PATTERN_FACTS:
            return


def _lesson_cases(split: Split, rng: np.random.Generator) -> Cases:
    """Each held-out fact as completion, the decoder and a query of several gaps would ask it.

    The cases of one fact stay close together, so that the combiner is checked on other facts than
    it is trained on. They are shuffled within that, so that a lesson has many facts.
    """
    held_out = split.held_out
    rows = split.draw(int(REPEAT_SHARE * len(held_out.relations)), rng)
    repeats = Sample.of_rows(split.table, rows)
    order = rng.permutation(len(held_out.relations) + len(rows))
    sample = Sample(*(np.concatenate(pair)[order] for pair in zip(held_out, repeats, strict=True)))
    whole, prefixes = sample.completions(), sample.prefixes()
    subsets = sample.mixed(rng, prefixes=0, subsets=1)
    distinct = (prefixes.queries.slots != whole.queries.slots).any(axis=1)
    cases = Cases.joined([whole, prefixes[distinct], subsets[rng.random(len(distinct)) < 0.15]])
    cases = cases[np.argsort(cases.facts + rng.uniform(0, 40, len(cases.facts)))]
    return cases[:MAX_LESSON_QUERIES]


@torch.no_grad()
def _surprisal(
    model: Model, lessons: list[Lesson], cases: Cases, names: int
) -> dict[Relation, tuple[float, ...]]:
    """Average the held-out bits of each slot given those before it.

    A relation's means lean on those of all relations by the weight of two facts, and those lean
    on a blind guess among the names.
    """
    weights = {name: torch.from_numpy(array) for name, array in model.combiner.items()}
    bits = torch.cat([torch.zeros(0), *(lesson.surprisal(weights) for lesson in lessons)]).numpy()
    relations, slots, positions = cases[: len(bits)].queries
    in_order = ((slots != UNKNOWN) == (np.arange(slots.shape[1]) < positions[:, None])).all(axis=1)
    sums, counts = np.zeros((2, len(model.relations), slots.shape[1]))
    np.add.at(sums, (relations[in_order], positions[in_order]), bits[in_order])
    np.add.at(counts, (relations[in_order], positions[in_order]), 1)
    usual = (sums.sum(axis=0) + np.log2(names) / 2) / (counts.sum(axis=0) + 1)
    means = ((sums + 2 * usual) / (counts + 2)).round(3).tolist()
    return {r: tuple(row[: r.arity]) for r, row in zip(model.relations, means, strict=True)}
