"""What the receiver keeps from one message to the next: the prior, cached for each codebook."""

import numpy as np

from semwire.inference.prediction import Predictor
from semwire.link.codebook import CustomCode, code_named
from semwire.link.prefix_tree import PrefixTree
from semwire.link.profile import Profile
from semwire.link.sources import FactSource, SpellingSource
from semwire.link.transceiver import Transceiver

_UNMEASURED_BITS = 20.0  # Of a fact whose relation the profile lacks.
_FACTS_PER_CLEARING = 2048
_WARM_PREFIXES = 16_384
_WARM_PROBABILITY = 1e-5


class Decoder:
    """Serves any number of listeners, on one thread. It follows the knowledge base by itself."""

    typical_bits: float
    """The mean surprisal of a fact: its relation's and its entities'."""

    def __init__(
        self, prior: Predictor, profile: Profile, custom: CustomCode | None = None
    ) -> None:
        self.prior, self.profile, self._custom = prior, profile, custom
        self._revision, self._is_stale = -1, False
        self._facts_since_clearing = _FACTS_PER_CLEARING
        self._facts: dict[str, tuple[FactSource, PrefixTree]] = {}
        self.catch_up()

    def catch_up(self, arriving_facts: int = 0) -> None:
        """Follow the prior. New names count at once, but a storm of deltas clears the cache seldom.

        A stale probability can only cost channel uses, since the check word has the last say.
        """
        self._facts_since_clearing += arriving_facts
        if self._revision != self.prior.revision:
            self._revision, self._is_stale = self.prior.revision, bool(self._facts)
            self.typical_bits = self._mean_surprisal()
            for source, tree in self._facts.values():
                if source.catch_up():
                    tree.clear()
        if self._is_stale and self._facts_since_clearing >= _FACTS_PER_CLEARING:
            self._is_stale, self._facts_since_clearing = False, 0
            for _, tree in self._facts.values():
                tree.clear()

    def code(self, name: str) -> PrefixTree | Transceiver:
        """What decodes facts that were sent with this codebook."""
        if name not in self._facts:
            code = code_named(name, self.profile, self._custom)
            if isinstance(code, Transceiver):
                return code
            source = FactSource(self.prior, self.profile, code)
            self._facts[name] = source, PrefixTree(source)
        return self._facts[name][1]

    def spelling_tree(self) -> PrefixTree:
        return PrefixTree(SpellingSource(self.prior.knowledge))

    def warm_up(self) -> None:
        """Cache the likeliest prefixes of the identity codebook, ahead of the first message."""
        self.code("identity")
        self._facts["identity"][1].regrow(_WARM_PROBABILITY, _WARM_PREFIXES)

    def _mean_surprisal(self) -> float:
        surprisal = self.profile.surprisal
        bits = [sum(surprisal.get(r, [_UNMEASURED_BITS])) for r in self.prior.knowledge.relations]
        chances = self.prior.relation_probabilities()
        return float(chances @ (bits - np.log2(chances))) or _UNMEASURED_BITS
