"""What the receiver expects to hear: the prior over phrases, one word at a time."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol, cast

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.facts import MAX_ARITY, PAIR, Relation
from semwire.inference.prediction import UNKNOWN, Prediction, Predictor, Queries
from semwire.knowledge.base import KnowledgeBase
from semwire.link.codebook import Codebook
from semwire.link.lexicon import Lexicon, spelling_lexicon
from semwire.link.profile import Profile
from semwire.link.spelling import AGAIN, END, LENGTH, PIECE
from semwire.link.words import Mark, escaped_relation

LISTED = 1024
"""How many names are listed after a prefix. The others are scored in bulk."""

GAP_TOKEN = list(Mark).index(Mark.GAP)

_MARK_PROBABILITY = 2**-10
_PAIR_PROBABILITY = 2**-6


class Source(Protocol):
    lexicon: Lexicon

    def relation_probabilities(self) -> Floats:
        """By relation token."""
        ...

    def next_words(self, prefixes: Ints, lengths: Ints) -> Prediction:
        """The word tokens that may follow the first `lengths[q]` tokens of `prefixes[q]`."""
        ...


class FactSource:
    """Facts under the knowledge base's prior, with room for gaps and new names."""

    def __init__(self, prior: Predictor, profile: Profile, codebook: Codebook) -> None:
        self._prior = prior
        self.lexicon = Lexicon(profile, codebook)
        escapes = map(escaped_relation, range(1, MAX_ARITY + 1))
        self.lexicon.extend([Relation(PAIR, 2), *escapes], Mark)
        self.catch_up()

    def catch_up(self) -> bool:
        """Take in the names that the knowledge base has gained. Say if any is a relation's."""
        knowledge = self._prior.knowledge
        known, known_relations = len(self.lexicon.words) - len(Mark), len(self.lexicon.relations)
        self.lexicon.extend(knowledge.relations, knowledge.entities.names[known:])
        relations = cast(list[Relation], self.lexicon.relations.names)
        self._relation_numbers = np.array(
            [knowledge.relations.find(r) for r in relations], np.int32
        )
        self._popular: Prediction | None = None
        return len(relations) > known_relations

    def relation_probabilities(self) -> Floats:
        weights = np.full(len(self._relation_numbers), _MARK_PROBABILITY / MAX_ARITY)
        weights[0] = _PAIR_PROBABILITY
        stored = self._relation_numbers >= 0
        weights[stored] += self._prior.relation_probabilities()[self._relation_numbers[stored]]
        weights /= weights.sum()
        return weights

    def next_words(self, prefixes: Ints, lengths: Ints) -> Prediction:
        relations = self._relation_numbers[prefixes[:, 0]]
        stored = relations >= 0
        slots = np.maximum(prefixes[stored, 1:] - len(Mark), UNKNOWN).astype(np.int32)
        queries = Queries(relations[stored], slots, (lengths[stored] - 1).astype(np.int32))
        names = self._prior.predict(queries, LISTED)
        if not stored.all():
            self._popular = self._popular or _by_degree(self._prior.knowledge)
            answers = _split(names)
            names = _joined([next(answers) if known else self._popular for known in stored])
        return _with_marks(names)


class SpellingSource:
    """The pieces of a spelling, where each byte follows the last as it does in known names."""

    def __init__(self, knowledge: KnowledgeBase) -> None:
        self.lexicon = spelling_lexicon()
        self.lexicon.extend([LENGTH, PIECE], range(256))
        names = knowledge.entities.names[:: 1 + len(knowledge.entities) // 10_000]
        text = np.frombuffer(END.join(map(str.encode, ["", *names, ""])), np.uint8)
        bytes_ = np.bincount(text, minlength=256) / len(text) + 1 / 2048
        bytes_[[*range(32, 127), ord(AGAIN)]] += 1 / 256
        following = np.zeros((256, 256))
        np.add.at(following, (text[:-1], text[1:]), 1)
        following = following / (following.sum(axis=1, keepdims=True) + 8) + bytes_ / 8
        following[ord(END), ord(END)] += 1 / 4
        small = (1.0 + np.arange(256)) ** -np.array([[12], [4], [0.7]])
        self._table = np.vstack([following, bytes_, small])

    def relation_probabilities(self) -> Floats:
        return np.array([0.25, 0.75])

    def next_words(self, prefixes: Ints, lengths: Ints) -> Prediction:
        last_byte = np.where(lengths > 1, prefixes[np.arange(len(lengths)), lengths - 1], 256)
        is_length = prefixes[:, 0] == self.lexicon.relations.find(LENGTH)
        return _joined(
            [ranked(row) for row in self._table[np.where(is_length, 256 + lengths, last_byte)]]
        )


def ranked(weights: Floats, limit: int | None = None) -> Prediction:
    """The prediction for one query whose answers have these weights."""
    order = np.argsort(-weights, kind="stable")
    probabilities = (weights / weights.sum())[order].astype(np.float32)
    listed = order[:limit].astype(np.int32)
    rest = probabilities[len(listed) :].sum(keepdims=True)
    return Prediction(np.array([0, len(listed)]), listed, probabilities[:limit], rest)


def _by_degree(knowledge: KnowledgeBase) -> Prediction:
    """What is left to go by for a relation with no facts: how often each name is used."""
    return ranked(
        np.bincount(knowledge.table.members, minlength=len(knowledge.entities)) + 1.0, LISTED
    )


def _with_marks(names: Prediction) -> Prediction:
    """Renumber entities as tokens, and list the marks ahead of them."""
    scale = np.float32(1 - len(Mark) * _MARK_PROBABILITY)
    fronts = np.repeat(names.starts[:-1], len(Mark))
    return Prediction(
        names.starts + len(Mark) * np.arange(len(names.starts)),
        np.insert(names.entities + np.int32(len(Mark)), fronts, np.arange(len(fronts)) % len(Mark)),
        np.insert(names.probabilities * scale, fronts, _MARK_PROBABILITY),
        names.rest * scale,
    )


def _joined(predictions: list[Prediction]) -> Prediction:
    """One prediction from several of one query each."""
    _, *columns = map(np.concatenate, zip(*predictions, strict=True))
    return Prediction(np.cumsum([0, *(len(p.entities) for p in predictions)]), *columns)


def _split(prediction: Prediction) -> Iterator[Prediction]:
    starts, entities, probabilities, rest = prediction
    for query, (first, end) in enumerate(pairwise(starts)):
        own = slice(first, end)
        yield Prediction(
            np.array([0, end - first]), entities[own], probabilities[own], rest[[query]]
        )
