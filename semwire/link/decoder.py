"""What the receiver keeps from one message to the next: the prior, cached for each codebook."""

import numpy as np

from semwire.inference.prediction import Predictor
from semwire.link.codebook import CustomCode, code_named
from semwire.link.prefix_tree import PrefixTree
from semwire.link.profile import Profile
from semwire.link.sources import FactSource, SpellingSource
from semwire.link.transceiver import Transceiver

_UNMEASURED_BITS = 20.0  # Of a fact whose relation the profile lacks.
_WARM_PREFIXES = 16_384
_WARM_PROBABILITY = 1e-5


class Decoder:
    """Serves any number of listeners, on one thread. It follows the knowledge base by itself."""

    typical_bits: float
    """The mean surprisal of a fact's entities."""

    def __init__(
        self, prior: Predictor, profile: Profile, custom: CustomCode | None = None
    ) -> None:
        self.prior, self.profile, self._custom = prior, profile, custom
        self._revision = -1
        self._facts: dict[str, tuple[FactSource, PrefixTree]] = {}
        self.catch_up()

    def catch_up(self) -> None:
        """Forget what was cached, if the prior has changed since."""
        if self._revision == self.prior.revision:
            return
        self._revision = self.prior.revision
        for source, tree in self._facts.values():
            source.catch_up()
            tree.clear()
        surprisal = self.profile.surprisal
        bits = [sum(surprisal.get(r, [_UNMEASURED_BITS])) for r in self.prior.knowledge.relations]
        self.typical_bits = (
            float(np.dot(self.prior.relation_probabilities(), bits)) or _UNMEASURED_BITS
        )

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
