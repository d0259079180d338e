"""A researcher's own encoder and decoder, in place of the embedding and the search."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.errors import InvalidInputError
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase
from semwire.link.observations import Observations
from semwire.link.reception import ReceivedFact, Reception
from semwire.link.streams import KINDS


@runtime_checkable
class Transceiver(Protocol):
    """It carries one-shot messages only, so nothing that it decodes is ever marked as verified."""

    def encode(self, facts: Sequence[Fact], symbols_per_fact: int) -> Floats:
        """(facts, symbols_per_fact) symbols of mean power 1."""
        ...

    def decode(
        self, values: Floats, gains: Floats, variances: Floats, knowledge: KnowledgeBase
    ) -> Sequence[tuple[Fact, float]]:
        """Each fact and the probability that it is right, from value = gain·symbol + noise.

        The arrays are (facts, symbols), up to the last symbol heard. A lost symbol has gain 0.
        """
        ...


class TransceiverEncoder:
    """Serves a transceiver's symbols as the facts' embedding streams."""

    def __init__(self, pair: Transceiver, facts: Sequence[Fact], budget: int | None) -> None:
        if budget is None:
            raise InvalidInputError("a custom encoder is one-shot: give symbols_per_fact")
        self.items = range(len(facts))
        self._symbols = np.asarray(pair.encode(facts, budget))

    def symbols(self, streams: Ints, offsets: Ints) -> Floats:
        return self._symbols[streams // KINDS, offsets]


def receive_with(
    pair: Transceiver, heard: Observations, fact_count: int, knowledge: KnowledgeBase
) -> Reception:
    heard = heard.select(
        np.flatnonzero((heard.streams >= 0) & (heard.streams < KINDS * fact_count))
    )
    shape, places = (
        (fact_count, 1 + heard.offsets.max(initial=0)),
        (heard.streams // KINDS, heard.offsets),
    )
    values, gains, variances = np.zeros(shape), np.zeros(shape), np.ones(shape)
    values[places] = heard.values
    gains[places], variances[places] = heard.linearized()
    guesses = zip(pair.decode(values, gains, variances, knowledge), gains, strict=True)
    facts = [ReceivedFact(fact, chance, lost=not row.any()) for (fact, chance), row in guesses]
    return Reception(verified=False, facts=facts)
