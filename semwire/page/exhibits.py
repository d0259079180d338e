"""What the page draws from a knowledge base: facts to try, and a yardstick for their cost."""

import math
import random
from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np

from semwire import samples
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase

FADES = 1000  # Quantiles of the fading's power, over which its capacity is averaged.


def facts_to_try(knowledge: KnowledgeBase, count: int) -> tuple[list[Fact], bool]:
    """Draw facts, and say whether they are held out. Only the sample has held-out facts."""
    first, later = _flights()
    if knowledge.count(first):
        familiar = (
            fact
            for fact in random.sample(later, len(later))
            if all(name in knowledge.entities for name in fact.entities)
        )
        return list(islice(familiar, count)), True
    stored = np.flatnonzero(knowledge.table.counts)
    rows = np.random.default_rng().choice(stored, min(count, len(stored)), replace=False)
    return [knowledge.fact(row) for row in rows], False


def packed_bits(knowledge: KnowledgeBase, facts: Sequence[Fact]) -> int | None:
    """Count the bits of these facts under one dictionary for each role. A gap costs nothing.

    Returns None if a name or a relation is in no dictionary.
    """
    names = {name for fact in facts for name in fact.entities if name is not None}
    numbers = {fact.signature: knowledge.relations.find(fact.signature) for fact in facts}
    if -1 in numbers.values() or not all(name in knowledge.entities for name in names):
        return None
    table, role_bits = knowledge.table, {}
    for relation, number in numbers.items():
        starts = table.starts[:-1][table.relations == number]
        sizes = [len(np.unique(table.members[starts + at])) for at in range(relation.arity)]
        role_bits[relation] = np.log2(sizes)
    relation_bits = math.log2(len(knowledge.relations))
    return sum(
        math.ceil(relation_bits + np.delete(role_bits[fact.signature], fact.gaps).sum())
        for fact in facts
    )


def capacity(channel: ChannelSettings) -> float:
    """Bound the bits that one real symbol can carry: (1 - loss) E[½ log2(1 + |h|² SNR)].

    A quantized symbol carries no more than its own bits.

    >>> capacity(ChannelSettings(snr_db=0, loss=0.5))
    0.25
    """
    bits = math.inf
    if channel.snr_db is not None:
        quantiles = (np.arange(FADES) + 0.5) / FADES
        powers = -np.log(quantiles) if channel.fading == "rayleigh" else np.ones(1)
        bits = float(np.log2(1 + powers * 10 ** (channel.snr_db / 10)).mean() / 2)
    return (
        0.0 if channel.loss == 1 else (1 - channel.loss) * min(bits, channel.quantize_bits or bits)
    )


@cache
def _flights() -> tuple[Fact, list[Fact]]:
    sample = samples.flights()
    return sample.known[0], sample.held_out
