"""Completion on a test split: filtered ranks, calibration, bits a fact and speed.

    python benchmarks/completion.py DATA --home HOME     # a home fitted on DATA's training split
    python benchmarks/completion.py DATA --ablate        # train with each part switched off

DATA is a folder with train.txt, valid.txt and test.txt.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats
from semwire.facts import Fact
from semwire.files import read_facts
from semwire.home import Home
from semwire.inference.completion import Completer, Query
from semwire.inference.gap_search import distributions
from semwire.inference.judge import Judge
from semwire.inference.prediction import Queries
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase

TOP_K = 100
BINS = 15


class Figures(NamedTuple):
    queries: int
    mrr: float
    hits_at_1: float
    hits_at_10: float
    calibration_error: float
    bits_per_fact: float
    cpu_ms_per_query: float


class ScorerAlone(Prior):
    """Answers with the scorer's softmax, with no evidence and no combiner."""

    def distributions(self, queries: Queries) -> Iterator[Floats]:
        judge = Judge(self.index, self.model)
        for batch in judge.batches(queries):
            scores = judge.prepare(batch)[0].scores
            yield 0.99 * scores / (scores.sum(1, keepdims=True) + 1e-30) + 0.01 / scores.shape[1]


def blanked(facts: list[Fact]) -> Iterator[tuple[Fact, str | None]]:
    """Each fact with each of its entities blanked in turn, and that entity."""
    for relation, entities in facts:
        for at, entity in enumerate(entities):
            yield Fact(relation, (*entities[:at], None, *entities[at + 1 :])), entity


def measure(prior: Prior, test: list[Fact], everything: list[Fact], filtered: bool) -> Figures:
    """Other true answers are excluded, if `filtered`. A rank past 100 or a new relation scores 0."""
    answers = defaultdict(set)
    for query, entity in blanked(everything if filtered else []):
        answers[query].add(entity or "")
    completer, knowledge = Completer(prior), prior.knowledge
    askable = [fact for fact in test if fact.signature in knowledge.relations]
    cases, ranks, confidences = blanked(askable), [], []
    prior.warm_up()
    started = time.process_time()
    while batch := list(islice(cases, 256)):
        queries = [Query(*query, answers[query] - {entity}) for query, entity in batch]
        for (query, entity), found in zip(batch, completer.complete(queries, TOP_K), strict=True):
            gap = query.gaps[0]
            offered = [candidate.fact.entities[gap] for candidate in found]
            ranks.append(offered.index(entity) + 1 if entity in offered else np.inf)
            confidences.append(found[0].probability)
    spent, total = time.process_time() - started, sum(len(fact.entities) for fact in test)
    rank, confidence = np.array(ranks), np.array(confidences)
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return Figures(
        total,
        *(float(scores.sum() / total) for scores in (1 / rank, rank == 1, rank <= 10)),
        float(np.abs(np.bincount(bins, confidence - (rank == 1))).sum() / len(rank)),
        bits_per_fact(prior, askable[:: len(askable) // 2000 + 1]),
        1000 * spent / len(rank),
    )


def bits_per_fact(prior: Prior, facts: list[Fact]) -> float:
    """The cross-entropy of the slots from left to right, given the relation, as decoding pays it."""
    asked, answers = [], []
    for fact in facts:
        relation = prior.knowledge.relations.find(fact.signature)
        slots = tuple(prior.knowledge.entities.find(name or "") for name in fact.entities)
        asked += [(relation, slots[:at], at) for at in range(len(slots))]
        answers += slots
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
    print("| | Queries | MRR | Hits@1 | Hits@10 | ECE | Bits a fact | CPU ms a query |")
    print("|---" * 8 + "|")
    for name, prior in priors:
        queries, *figures = measure(prior, test, train + valid + test, not args.unfiltered)
        print(f"| {name} | {queries:,} |", *(f"{figure:.3f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
