"""What the receiver keeps from one message to the next: the prior, cached for each codebook."""

from typing import cast

import numpy as np

from semwire.facts import Relation
from semwire.inference.prediction import Predictor
from semwire.link.codebook import codebook_named
from semwire.link.prefix_tree import PrefixTree
from semwire.link.profile import Profile
from semwire.link.sources import FactSource, SpellingSource

_TYPICAL_BITS = 20.0  # Of a fact, where the profile does not say.
_WARM_PREFIXES = 16_384
_WARM_PROBABILITY = 1e-5


class Decoder:
    """Serves any number of listeners, on one thread. It follows the knowledge base by itself."""

    def __init__(self, prior: Predictor, profile: Profile) -> None:
        self.prior, self.profile = prior, profile
        self._revision = prior.revision
        self._sources: dict[str, FactSource] = {}
        self._trees: dict[str, PrefixTree] = {}
        self._stale: set[str] = set()

    def fact_tree(self, codebook: str) -> PrefixTree:
        """The cached prior over facts, as the knowledge base now stands."""
        if self._revision != self.prior.revision:
            self._revision, self._stale = self.prior.revision, set(self._trees)
        if codebook not in self._trees:
            source = FactSource(self.prior, self.profile, codebook_named(codebook, self.profile))
            self._sources[codebook], self._trees[codebook] = source, PrefixTree(source)
        elif codebook in self._stale:
            self._stale.remove(codebook)
            self._sources[codebook].catch_up()
            self._trees[codebook].clear()
        return self._trees[codebook]

    def spelling_tree(self) -> PrefixTree:
        return PrefixTree(SpellingSource(self.prior.knowledge))

    def typical_bits(self) -> float:
        """The mean surprisal of a fact, its relation aside."""
        relations = cast(list[Relation], self.prior.knowledge.relations.names)
        bits = [sum(self.profile.surprisal.get(r, [_TYPICAL_BITS])) for r in relations]
        return float(np.dot(self.prior.relation_probabilities(), bits)) or _TYPICAL_BITS

    def warm_up(self) -> None:
        """Cache the likeliest prefixes ahead of the first message."""
        tree = self.fact_tree("identity")
        tree.clear()
        tree.grow_likeliest(_WARM_PROBABILITY, _WARM_PREFIXES)
