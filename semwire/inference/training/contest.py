"""The task that the scorer is trained and judged on: to pick the answer out of many entities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semwire.arrays import Ints
from semwire.inference.index import Index
from semwire.inference.network import Weights, first_rows
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.scorer import Bindings, ask, bind
from semwire.inference.stored import matching
from semwire.inference.training.settings import Recipe
from semwire.inference.training.split import Cases

MAX_ENTITIES = 65_536
"""Only this many entities, those in most facts, get an embedding. Evidence serves the others."""
BATCH = 512
RIVALS = 1024
"""Each batch's answers compete with each other, and with this many entities drawn at random."""
CHECKED_QUERIES = 2048

Embed = Callable[[Tensor], Tensor]
"""Gives the embeddings of some entities. It is called once a batch."""


class _Offer(NamedTuple):
    entities: Tensor  # (offered,)
    logits: Tensor  # (queries, offered)
    answers: Tensor  # (queries,) places in `entities`
    questions: Tensor  # (queries, d)
    answer_embeddings: Tensor  # (queries, d)


class Contest:
    """Numbers the embedded entities from 0. Its cases are in those numbers."""

    def __init__(
        self, index: Index, held_out: Cases, recipe: Recipe, rng: np.random.Generator, device: str
    ) -> None:
        self.recipe, self.rng, self.device = recipe, rng, torch.device(device)
        degrees = index.degrees
        count = min(MAX_ENTITIES, int(np.count_nonzero(degrees)))
        self.entities = np.sort(np.argsort(-degrees, kind="stable")[:count])
        self.numbers = np.full(len(degrees) + 1, UNKNOWN, np.int32)
        self.numbers[self.entities] = np.arange(count)
        self.frequencies = degrees[self.entities] / degrees[self.entities].sum()
        self.arities = np.array([relation.arity for relation in index.source.relations])
        self.first_pairs = first_rows(index.source.relations.names, power=2)

        held_out = held_out[self.numbers[held_out.answers] != UNKNOWN][:CHECKED_QUERIES]
        self.held_out = self.renumbered(held_out)
        self._stored = self._other_stored_answers(index, held_out).to(device)
        chances = -np.expm1(-BATCH * self.frequencies - RIVALS / count)
        self._log_chances = torch.tensor(np.log(chances), device=device)
        kept = torch.rand(BATCH * (int(self.arities.max()) + 4), recipe.dimension) > recipe.dropout
        self._masks = kept.to(device) / (1 - recipe.dropout)  # Drawing anew is slow on a CPU.
        halves = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        self._precision = torch.autocast("cpu", torch.bfloat16, enabled=halves, cache_enabled=False)

    def renumbered(self, cases: Cases) -> Cases:
        """Leave out the cases whose answer has no embedding."""
        queries = cases.queries._replace(slots=self.numbers[cases.queries.slots])
        answers = self.numbers[cases.answers]
        return Cases(queries, answers, cases.facts)[answers != UNKNOWN]

    def training_loss(self, weights: Weights, embed: Embed, cases: Cases) -> Tensor:
        """The sampled softmax under dropout, with a penalty on lengths."""
        offer = self._offer(weights, embed, cases, self._dropped)
        lengths = offer.questions.square().sum() + offer.answer_embeddings.square().sum()
        penalty: Tensor = self.recipe.penalty * lengths / len(offer.answers)
        return functional.cross_entropy(offer.logits, offer.answers) + penalty

    def held_out_loss(self, weights: Weights, embed: Embed) -> Tensor:
        """The sampled softmax on a random batch of held-out cases, stored answers set aside."""
        batch = self.rng.integers(len(self.held_out.answers), size=BATCH)
        offer = self._offer(weights, embed, self.held_out[batch], lambda values: values)
        stored = self._stored[self._tensor(batch)[:, None], offer.entities]
        return functional.cross_entropy(offer.logits.masked_fill(stored, -torch.inf), offer.answers)

    @torch.no_grad()
    def reciprocal_rank(self, weights: Weights) -> float:
        """The mean reciprocal rank of held-out answers, with stored answers set aside."""
        known, bindings = self._bind(self.held_out.queries)
        table, answers = weights["embeddings"], self._tensor(self.held_out.answers)[:, None]
        with self._precision:
            questions = ask(weights, table[self._tensor(known)], bindings)
            logits = torch.addmm(weights["biases"], questions, table.T)
        ahead = (logits >= logits.gather(1, answers)) & ~self._stored
        return float(np.mean(1 / np.maximum(np.count_nonzero(ahead.cpu().numpy(), axis=1), 1)))

    def _offer(
        self, weights: Weights, embed: Embed, cases: Cases, dropped: Callable[[Tensor], Tensor]
    ) -> _Offer:
        """Score a sample of entities. Each logit is lowered by its log chance to be drawn."""
        known, bindings = self._bind(cases.queries)
        drawn = self.rng.integers(len(self.entities), size=RIVALS)
        offered, places = np.unique(np.concatenate([cases.answers, drawn]), return_inverse=True)
        rows, answers = self._tensor(np.append(offered, known)), self._tensor(places[:-RIVALS])
        candidates, givens = torch.split(embed(rows), [len(offered), len(known)])
        entities = rows[: len(offered)]
        biases = (weights["biases"] - self._log_chances).index_select(0, entities)
        with self._precision:
            questions = ask(weights, dropped(givens), bindings)
            logits = torch.addmm(biases, dropped(questions), candidates.T)
        return _Offer(entities, logits, answers, questions, candidates.index_select(0, answers))

    def _other_stored_answers(self, index: Index, cases: Cases) -> Tensor:
        """Mark each case's stored answers, but for its own. Shape: (cases, entities)."""
        marks = np.zeros((len(cases.answers), len(self.entities)), bool)
        for row, relation, slots, gap in zip(marks, *cases.queries, strict=True):
            facts = matching(index, relation, tuple(slots[: self.arities[relation]]))
            stored = self.numbers[facts[:, gap]]
            row[stored[stored != UNKNOWN]] = True
        marks[np.arange(len(marks)), self.numbers[cases.answers]] = False
        return torch.from_numpy(marks)

    def _bind(self, queries: Queries) -> tuple[Ints, Bindings]:
        relations = queries.relations
        known, bindings = bind(queries, self.arities[relations], self.first_pairs[relations])
        return known, Bindings(*map(self._tensor, bindings))

    def _dropped(self, values: Tensor) -> Tensor:
        start = int(self.rng.integers(len(self._masks) - len(values)))
        return values * self._masks[start : start + len(values)]

    def _tensor(self, numbers: Ints) -> Tensor:
        return torch.as_tensor(numbers, dtype=torch.long, device=self.device)
