"""Completion on a test split: filtered ranks, calibration and bits a fact.

    python benchmarks/completion.py DATA --home HOME     # fitted on DATA, every name declared
    python benchmarks/completion.py DATA --ablate        # train with each part switched off

DATA is a folder with train.txt, valid.txt and test.txt.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats
from semwire.facts import Fact
from semwire.files import read_facts
from semwire.home import Home
from semwire.inference.exclusion import rule_out_answers
from semwire.inference.gap_search import distributions
from semwire.inference.judge import Judge
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior
from semwire.inference.stored import matching
from semwire.knowledge.base import KnowledgeBase

TOP_K = 100
BINS = 15

Numbered = tuple[int, tuple[int, ...]]  # A relation and its entities.
Question = tuple[int, tuple[int, ...], int]  # A relation, its slots and the gap.


class Figures(NamedTuple):
    queries: int
    mrr: float
    hits_at_1: float
    hits_at_10: float
    calibration_error: float
    bits_per_fact: float


class ScorerAlone(Prior):
    """Answers with the scorer's softmax, with no evidence and no combiner."""

    def distributions(self, queries: Queries) -> Iterator[Floats]:
        judge = Judge(self.index, self.model)
        for batch in judge.batches(queries):
            scores = judge.prepare(batch)[0].scores
            yield 0.99 * scores / (scores.sum(1, keepdims=True) + 1e-30) + 0.01 / scores.shape[1]


def numbered(knowledge: KnowledgeBase, facts: list[Fact]) -> list[Numbered]:
    """Number the facts of stored relations. Every name must have been declared."""
    relations, names = knowledge.relations.numbers, knowledge.entities.numbers
    return [
        (relations[fact.signature], tuple(names[name or ""] for name in fact.entities))
        for fact in facts
        if fact.signature in relations
    ]


def blanked(facts: list[Numbered]) -> Iterator[tuple[Question, int]]:
    """Each fact with each of its entities blanked in turn, and that entity."""
    for relation, slots in facts:
        for at, entity in enumerate(slots):
            yield (relation, (*slots[:at], UNKNOWN, *slots[at + 1 :]), at), entity


def measure(prior: Prior, test: list[Fact], everything: list[Fact], filtered: bool) -> Figures:
    """Rank as completion does, but without building each query's hundred candidates.

    `filtered` excludes the other true answers. A tie goes to the older name, and a rank past 100
    or a relation that is not stored scores 0.
    """
    knowledge = prior.knowledge
    askable = numbered(knowledge, test)
    cases = list(blanked(askable))
    answers: dict[Question, set[int]] = {question: set() for question, _ in cases}
    for question, answer in blanked(numbered(knowledge, everything if filtered else [])):
        if question in answers:
            answers[question].add(answer)

    ranks, confidences = [], []
    rows = distributions(prior, [question for question, _ in cases])
    for ((relation, slots, gap), answer), row in zip(cases, rows, strict=True):
        excluded = answers[relation, slots, gap] - {answer}
        stored = matching(prior.index, relation, slots)[:, gap].tolist()
        rule_out_answers(row, list(excluded), stored)
        order = row.astype(np.float64) if stored and not excluded.issuperset(stored) else row
        if order is not row:
            order[list(set(stored) - excluded)] += 1  # Stored matches come first.
        ahead = np.count_nonzero(order[:answer] >= order[answer])
        ranks.append(1 + ahead + np.count_nonzero(order[answer:] > order[answer]))
        confidences.append(row[order.argmax()])

    total = sum(len(fact.entities) for fact in test)
    rank, confidence = np.array(ranks), np.array(confidences)
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return Figures(
        total,
        *(float(hits.sum() / total) for hits in ((rank <= TOP_K) / rank, rank == 1, rank <= 10)),
        float(np.abs(np.bincount(bins, confidence - (rank == 1))).sum() / len(rank)),
        bits_per_fact(prior, askable[:: len(askable) // 3000 + 1]),
    )


def bits_per_fact(prior: Prior, facts: list[Numbered]) -> float:
    """The cross-entropy of the slots from left to right, given the relation."""
    asked = [(relation, slots[:at], at) for relation, slots in facts for at in range(len(slots))]
    answers = [answer for _, slots in facts for answer in slots]
    chances = [row[at] for row, at in zip(distributions(prior, asked), answers, strict=True)]
    return float(-np.log2(chances).sum() / len(facts))


def ablations(
    knowledge: KnowledgeBase, valid: list[Fact], seconds: float
) -> Iterator[tuple[str, Prior]]:
    from semwire.inference.training import train_model
    from semwire.inference.training.settings import Recipe

    whole = Recipe()
    recipes = {
        "everything": whole,
        "no scorer": replace(whole, scorer=False),
        "no diffusion": replace(whole, diffusion=False),
        "no projection": replace(whole, projection=False),
        "no hyperedge dropout": replace(whole, hyperedge_dropout=0),
    }
    for name, recipe in recipes.items():
        model = train_model(knowledge, valid, seconds=seconds, recipe=recipe)
        yield name, Prior(knowledge, model)
        if recipe.scorer:
            yield f"{name}, scorer alone", ScorerAlone(knowledge, model)
    yield "no training", Prior(knowledge)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--home", type=Path)
    source.add_argument("--ablate", action="store_true")
    parser.add_argument("--minutes", type=float, default=3, help="cap on each ablation's training")
    parser.add_argument("--unfiltered", action="store_true", help="exclude no other true answers")
    args = parser.parse_args()
    train, valid, test = (
        read_facts(args.data / f"{split}.txt").facts for split in ("train", "valid", "test")
    )
    if args.home:
        with Home(args.home).log(create=False) as log:
            priors = iter([(args.data.name, Prior(log.load(), log.model("prior")))])
    else:
        names = sorted({name for fact in chain(valid, test) for name in fact.entities if name})
        priors = ablations(KnowledgeBase.of(train, names), valid, 60 * args.minutes)
    print("| | Queries | MRR | Hits@1 | Hits@10 | ECE | Bits a fact |")
    print("|---" * 7 + "|")
    for name, prior in priors:
        queries, *figures = measure(prior, test, train + valid + test, not args.unfiltered)
        print(f"| {name} | {queries:,} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
