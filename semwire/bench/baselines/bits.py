"""How many bits a fact is, packed or compressed, and how many a channel use can carry."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

import numpy as np
from scipy.special import exp1

from semwire.arrays import Floats
from semwire.channel.settings import ChannelSettings
from semwire.facts import MAX_ARITY, Fact, Relation
from semwire.inference.prediction import UNKNOWN, Queries
from semwire.inference.prior import Prior


class Packing:
    """One dictionary of relations and one for each role, with a fact as one mixed-radix number.

    >>> facts = [Fact("r", (str(a), str(b))) for a in range(5) for b in range(3)]
    >>> Packing(facts).bits(facts[0])
    4
    """

    def __init__(self, facts: Iterable[Fact]) -> None:
        by_relation = defaultdict(list)
        for fact in facts:
            by_relation[fact.signature].append(fact.entities)
        self._choices: dict[Relation, int] = {
            relation: len(by_relation) * math.prod(len(set(r)) for r in zip(*rows, strict=True))
            for relation, rows in by_relation.items()
        }

    def bits(self, fact: Fact) -> int:
        return max(1, (self._choices[fact.signature] - 1).bit_length())


def spelling_bits(message: Sequence[Fact], known: Container[str]) -> int:
    """The bits to spell each of a message's new names once, in UTF-8 after a length byte."""
    new = {name for fact in message for name in fact.entities if name and name not in known}
    return sum(8 * (1 + len(name.encode())) for name in new)


def code_lengths(prior: Prior, facts: Sequence[Fact]) -> Floats:
    """`-log2 P(fact)` for facts of known names: what an ideal compressor with this prior spends."""
    knowledge = prior.knowledge
    relations = np.array([knowledge.relations.find(fact.signature) for fact in facts], np.int32)
    members = np.full((len(facts), MAX_ARITY), UNKNOWN, np.int32)
    for row, fact in zip(members, facts, strict=True):
        row[: len(fact.entities)] = [knowledge.entities.find(name or "") for name in fact.entities]
    owners, positions = np.nonzero(members != UNKNOWN)
    earlier = np.where(np.arange(MAX_ARITY) < positions[:, None], members[owners], UNKNOWN)
    queries = Queries(relations[owners], earlier, positions.astype(np.int32))
    rows = (row for batch in prior.distributions(queries) for row in batch)
    chances = [row[entity] for row, entity in zip(rows, members[owners, positions], strict=True)]
    lengths: Floats = np.bincount(owners, -np.log2(chances), len(facts)).astype(float)
    return lengths - np.log2(prior.relation_probabilities()[relations])


def capacity(settings: ChannelSettings) -> float:
    """Shannon's limit in bits a real channel use: `½ E log2(1 + |h|² SNR)`, less the lost share.

    >>> round(capacity(ChannelSettings(snr_db=0)), 3)
    0.5
    >>> round(capacity(ChannelSettings(snr_db=10, fading="rayleigh")), 2)
    1.45
    """
    assert settings.snr_db is not None
    snr = 10 ** (settings.snr_db / 10)
    nats = math.exp(1 / snr) * exp1(1 / snr) if settings.fading == "rayleigh" else math.log1p(snr)
    return float(nats / (2 * math.log(2)) * (1 - settings.loss))
