"""What the receiver believes about one block of items, given all that it has heard."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats, Ints
from semwire.link.chain import TRACED, Link, Paths, follow
from semwire.link.check_word import CheckWord
from semwire.link.encoder import item_salts
from semwire.link.hash_stream import stream_scores
from semwire.link.observations import Observations
from semwire.link.prefix_tree import PrefixTree
from semwire.link.search import Bias
from semwire.link.shortlist import Shortlist, shortlists
from semwire.link.streams import KINDS, SEGMENT_ITEMS, Kind
from semwire.link.words import Phrase

_SHORTLIST_LENGTH = 2048
_CHAIN_WIDTH = 8192
_WORTH_A_TRY = 0.002  # Each hypothesis tested makes the later ones need more check symbols.
_MOST_SEARCHED = 2**22  # Steps times symbols, which bounds one search's time and memory.
_DEPTH_FIRST = Bias(depth=1e9)
_NOTHING = Shortlist(np.zeros((0, 0), np.int32), np.zeros(0, np.uint64), np.zeros(0))
_UNHEARD = np.zeros(0, np.int64), np.zeros((0, 0))


class Guess(NamedTuple):
    phrase: Phrase
    confidence: float
    lost: bool


class Trial(NamedTuple):
    """How the likeliest hypothesis fared against the check word, when none passed."""

    belief: float  # Its probability, with the check symbols counted in.
    shortfall: float  # The bits that it lacks.


class Block:
    """Decodes in three stages: each item to a shortlist, each segment to paths, then the check."""

    def __init__(self, tree: PrefixTree, message_id: str, items: range, check_bits: int) -> None:
        self.items = items
        self.segments = [
            range(first, min(first + SEGMENT_ITEMS, len(items)))
            for first in range(0, len(items), SEGMENT_ITEMS)
        ]
        self.heard = Observations.of([])
        self.lists = [_NOTHING] * len(items)
        self.verified: list[Guess] | None = None
        self._tree = tree
        self._salts = item_salts(message_id, items)
        self._check = CheckWord(check_bits)
        self._bounds = np.zeros(KINDS * len(items) + 1, np.int64)
        self._paths: dict[range, Paths] = {}

    def hear(self, news: Observations, efforts: Floats, bias: Bias) -> None:
        """Take in symbols, and search anew, for `efforts[item]` steps, each embedding that grew."""
        self.heard = self.heard.merged(news)
        before, streams = self.symbol_counts(), np.arange(len(self._bounds))
        self._bounds = np.searchsorted(self.heard.streams, KINDS * self.items.start + streams)
        grew = self.symbol_counts() > before
        for item in np.flatnonzero(grew[:, : Kind.CHECK].any(axis=1)):
            self._paths.pop(self.segments[item // SEGMENT_ITEMS], None)
        self._search(np.flatnonzero(grew[:, : Kind.CHAIN].any(axis=1)), efforts, bias)

    def symbol_counts(self) -> Ints:
        """(items, KINDS): how many symbols of each stream have arrived."""
        return np.diff(self._bounds).reshape(-1, KINDS)

    def totals(self, by_symbol: Floats) -> Floats:
        """(items, KINDS): the sum over each stream of a figure for each symbol heard."""
        return np.diff(np.append(0, by_symbol.cumsum())[self._bounds]).reshape(-1, KINDS)

    def paths(self, segment: range) -> Paths:
        if segment not in self._paths:
            links = [
                Link(
                    self.lists[item].hashes,
                    self.lists[item].probabilities,
                    *self._stream(item, Kind.CHAIN),
                )
                for item in segment
            ]
            self._paths[segment] = follow(links, _CHAIN_WIDTH)
        return self._paths[segment]

    def try_check_word(self) -> Trial:
        """Test the likeliest choices of a path for each segment. One that passes is `verified`."""
        paths = [self.paths(segment) for segment in self.segments]
        links = [Link(p.hashes[:TRACED], p.probabilities[:TRACED], *_UNHEARD) for p in paths]
        joint = follow(links, TRACED)
        tried = joint.probabilities >= _WORTH_A_TRY
        if not tried.any():
            return Trial(0.0, 0.0)
        hashes, probabilities = joint.hashes[tried], joint.probabilities[tried]
        scores = stream_scores(hashes, *self._stream(0, Kind.CHECK))
        shortfalls = self._check.shortfalls(hashes, scores)
        if shortfalls.min() < 0:
            sure = 1 - 2.0**-self._check.bits
            passed = zip(paths, joint.choices[shortfalls.argmin()], strict=True)
            ranks = np.concatenate([segment.choices[path] for segment, path in passed])
            self.verified = [
                Guess(self._phrase(*chosen), sure, False) for chosen in enumerate(ranks)
            ]
        weights = np.log(probabilities) + scores
        total = np.logaddexp.reduce([*weights, np.log(max(1 - probabilities.sum(), 1e-9))])
        return Trial(float(np.exp(weights.max() - total)), float(shortfalls[weights.argmax()]))

    def guesses(self) -> list[Guess]:
        """The likeliest phrase for each item, whether or not the block was verified."""
        unlisted = [item for item, found in enumerate(self.lists) if not len(found.hashes)]
        self._search(np.array(unlisted, np.int64), np.zeros(len(self.items)), _DEPTH_FIRST)
        counts = self.symbol_counts()
        posteriors = [found.probabilities for found in self.lists]
        if counts[:, Kind.CHAIN].any():
            self._paths.clear()
            posteriors = [row for segment in self.segments for row in self._marginals(segment)]
        guesses = []
        for item, posterior in enumerate(posteriors):
            best, lost = int(posterior.argmax()), not counts[item, : Kind.CHECK].any()
            guesses.append(Guess(self._phrase(item, best), min(float(posterior[best]), 1), lost))
        return guesses

    def _marginals(self, segment: range) -> list[Floats]:
        """Each item's posterior with the chain counted in. Off its best paths, it says nothing."""
        paths, marginals = self.paths(segment), []
        traced = paths.probabilities[:TRACED]
        for item, ranks in zip(segment, paths.choices.T, strict=True):
            alone = self.lists[item].probabilities
            marginals.append((1 - traced.sum()) * alone + np.bincount(ranks, traced, len(alone)))
        return marginals

    def _search(self, items: Ints, efforts: Floats, bias: Bias) -> None:
        streams = KINDS * items[:, None] + np.array([Kind.EMBEDDING, Kind.CHAIN])
        spans, salts = self._bounds[streams], self._salts[items]
        steps = np.minimum(efforts[items], _MOST_SEARCHED / (1 + np.diff(spans)[:, 0])).astype(int)
        found = shortlists(self._tree, self.heard, spans, salts, steps, _SHORTLIST_LENGTH, bias)
        for item, shortlist in zip(items, found, strict=True):
            self.lists[item] = shortlist

    def _stream(self, item: int, kind: Kind) -> tuple[Ints, Floats]:
        """The offsets heard of a chain or check stream, and their log likelihood ratios."""
        heard = self.heard.select(slice(*self._bounds[KINDS * item + kind :][:2]))
        return heard.offsets, heard.log_ratios()

    def _phrase(self, item: int, rank: int) -> Phrase:
        return self._tree.source.lexicon.phrase(self.lists[item].tokens[rank].tolist())
