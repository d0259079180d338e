"""The task that the scorer is trained and judged on: to pick the answer out of many entities."""

from collections.abc import Callable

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

        held_out = held_out[self.numbers[held_out.answers] != UNKNOWN]
        self.held_out = self.renumbered(held_out)
        self._stored = self._stored_answers(index, held_out.queries)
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

    def loss(
        self, weights: Weights, embed: Callable[[Tensor], Tensor], cases: Cases, *, noisy: bool
    ) -> Tensor:
        """The sampled softmax, with each logit lowered by its entity's log chance to be drawn.

        `embed` is called once, for all the entities needed. `noisy` adds dropout and the penalty.
        """
        known, bindings = self._bind(cases.queries)
        drawn = self.rng.integers(len(self.entities), size=RIVALS)
        offered, places = np.unique(np.concatenate([cases.answers, drawn]), return_inverse=True)
        rows, answers = self._tensor(np.append(offered, known)), self._tensor(places[:-RIVALS])
        candidates, givens = torch.split(embed(rows), [len(offered), len(known)])
        biases = (weights["biases"] - self._log_chances).index_select(0, rows[: len(offered)])
        dropped = self._dropped if noisy else lambda values: values
        with self._precision:
            questions = ask(weights, dropped(givens), bindings)
            logits = torch.addmm(biases, dropped(questions), candidates.T)
        lengths = questions.square().sum() + candidates.index_select(0, answers).square().sum()
        penalty: Tensor = noisy * self.recipe.penalty * lengths / len(answers)
        return functional.cross_entropy(logits, answers) + penalty

    @torch.no_grad()
    def reciprocal_rank(self, weights: Weights) -> float:
        """The mean reciprocal rank of held-out answers, with stored answers set aside."""
        cases, table = self.held_out[:CHECKED_QUERIES], weights["embeddings"]
        known, bindings = self._bind(cases.queries)
        answers = self._tensor(cases.answers)[:, None]
        with self._precision:
            questions = ask(weights, table[self._tensor(known)], bindings)
            logits = torch.addmm(weights["biases"], questions, table.T)
        own = logits.gather(1, answers)
        logits[self._stored] = -torch.inf
        logits.scatter_(1, answers, -torch.inf)
        parts = zip(torch.split(logits, 64), torch.split(own, 64), strict=True)
        ahead = [(part >= bar).sum(1) for part, bar in parts]
        return float((1 / (1 + torch.cat(ahead))).mean())

    def _stored_answers(self, index: Index, queries: Queries) -> tuple[Tensor, Tensor]:
        """Pairs of a checked query and an entity that is stored as an answer to it."""
        pairs = [np.zeros((0, 2), np.int64)]
        checked = zip(*(column[:CHECKED_QUERIES].tolist() for column in queries), strict=True)
        for at, (relation, slots, gap) in enumerate(checked):
            facts = matching(index, relation, tuple(slots[: self.arities[relation]]))
            stored = self.numbers[facts[:, gap]]
            pairs.append(np.column_stack([np.full_like(stored, at), stored])[stored != UNKNOWN])
        owners, entities = self._tensor(np.concatenate(pairs)).T
        return owners, entities

    def _bind(self, queries: Queries) -> tuple[Ints, Bindings]:
        relations = queries.relations
        known, bindings = bind(queries, self.arities[relations], self.first_pairs[relations])
        return known, Bindings(*map(self._tensor, bindings))

    def _dropped(self, values: Tensor) -> Tensor:
        start = int(self.rng.integers(len(self._masks) - len(values)))
        return values * self._masks[start : start + len(values)]

    def _tensor(self, numbers: Ints) -> Tensor:
        return torch.as_tensor(numbers, dtype=torch.long, device=self.device)
