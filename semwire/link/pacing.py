"""How much more to ask for. Too little costs a round trip, and too much costs channel uses.

Needs are reckoned in bits of information, and only then turned into symbols, so one policy serves
every signal-to-noise ratio. The constants were tuned on validation splits.
"""

import numpy as np

from semwire.arrays import Bools, Floats
from semwire.link.block import Block
from semwire.link.streams import KINDS, Kind

INTERFERENCE = 0.1
"""The share of an embedding's power that acts as noise to the search, however clean the channel."""

OPENING_SHARE = 0.75
"""Of a typical fact's surprisal, how much the first round carries."""

_COVERAGE = 0.97  # An embedding needs no more once its shortlist is this sure to hold the truth,
_MOST_DOUBT = 6.0  # and has at most this entropy.
_STEP = 4.0  # The least that is added to an embedding.
_STEP_GROWTH = 0.4  # Of what it already has past the opening.
_FIRST_EFFORT = 64.0
_EFFORT_DOUBLING = 8.0  # Bits past the opening.
_MOST_EFFORT = 2048.0
_CHAIN_RATE = 1.1  # Chain bits for each bit of a shortlist's entropy,
_CHAIN_SPARE = 0.5  # and bits on top of that,
_CHAIN_END = 3.0  # and more at a segment's end, which no later symbol covers.
_SLACK = 1.5  # A stream that lacks fewer bits is not topped up.
_REPAIR = 6.0
_MOST_OFF_BEAM = 0.25
_MOST_SEGMENT_DOUBT = 1.0
_CHECK_SPARE = 2.0
_CHECK_SPARE_PER_ITEM = 0.15


class Pacer:
    """Drives one block to its check word: embeddings, then chains, then repairs."""

    def __init__(self, block: Block, typical_bits: float, check_bits: int) -> None:
        self.block = block
        self._opening = OPENING_SHARE * typical_bits
        self._check_bits = check_bits
        self._bits = np.zeros((len(block.items), KINDS))
        self._chained = np.zeros(len(block.items), bool)
        self._failures = 0

    def efforts(self) -> Floats:
        """Search steps for each item: more for those that have resisted more symbols."""
        doublings = np.clip(
            (self._bits[:, Kind.EMBEDDING] - self._opening) / _EFFORT_DOUBLING, 0, 20
        )
        return np.minimum(_FIRST_EFFORT * 2**doublings, _MOST_EFFORT)

    def needs(self) -> Floats:
        """(items, KINDS): the bits that each stream needs now. This may verify the block."""
        block = self.block
        self._bits = block.totals(block.heard.information(0))
        self._bits[:, Kind.EMBEDDING] = block.totals(block.heard.information(INTERFERENCE))[
            :, Kind.EMBEDDING
        ]
        needs = np.zeros_like(self._bits)
        self._list_and_chain(needs)
        ready = [s for s in block.segments if not needs[s.start : s.stop].any()]
        for segment in ready:
            self._repair_if_doubtful(segment, needs)
        spare = _CHECK_SPARE + _CHECK_SPARE_PER_ITEM * len(block.items)
        lacking = self._check_bits + 1 + spare - self._bits[0, Kind.CHECK]
        needs[0, Kind.CHECK] = lacking if lacking > _SLACK else 0
        if len(ready) == len(block.segments):
            trial = block.try_check_word()
            if trial.belief > 0.9 and self._bits[0, Kind.CHECK] > self._check_bits / 2:
                needs[:] = 0
                needs[0, Kind.CHECK] = trial.shortfall + spare / 2 + 1
            elif not needs.any():
                self._repair_after_failure(needs)
        return needs

    def _steps(self) -> Floats:
        past_opening = self._bits[:, Kind.EMBEDDING] - self._opening
        return np.maximum(np.maximum(-past_opening, _STEP), _STEP_GROWTH * past_opening)

    def _list_and_chain(self, needs: Floats) -> None:
        """Lengthen each embedding until it has a good shortlist, then chain away that list's doubt."""
        coverage = np.array([found.probabilities.sum() for found in self.block.lists])
        doubt = np.array([_entropy(found.probabilities) for found in self.block.lists])
        listed: Bools = (coverage >= _COVERAGE) & (doubt <= _MOST_DOUBT)
        planned = _CHAIN_RATE * doubt + _CHAIN_SPARE
        for segment in self.block.segments:
            planned[segment[-1]] += _CHAIN_END * (len(self.block.items) > 1)
        lacking = planned - self._bits[:, Kind.CHAIN]
        needs[:, Kind.EMBEDDING] = np.where(listed, 0, self._steps())
        needs[:, Kind.CHAIN] = np.where(listed & (lacking > _SLACK), lacking, 0)

    def _repair_if_doubtful(self, segment: range, needs: Floats) -> None:
        paths = self.block.paths(segment)
        off_beam = 1 - paths.probabilities.sum()
        if off_beam > _MOST_OFF_BEAM or _entropy(paths.probabilities) > _MOST_SEGMENT_DOUBT:
            self._repair(segment, needs)

    def _repair_after_failure(self, needs: Floats) -> None:
        """The check word rejects all that is likely: suspect ever surer segments, then everything."""
        self._failures += 1
        segments = self.block.segments
        doubts = np.array([1 + 1e-9 - self.block.paths(s).probabilities[0] for s in segments])
        for segment, doubt in zip(segments, doubts, strict=True):
            if doubt >= doubts.max() * 0.2**self._failures:
                self._repair(segment, needs)
        if self._failures > 3:
            needs[:, Kind.EMBEDDING] = self._steps()
            needs[:, Kind.CHAIN] += _REPAIR
        needs[0, Kind.CHECK] = 2 * self._failures

    def _repair(self, segment: range, needs: Floats) -> None:
        """Share out more bits by the chance that each link is where the segment went wrong."""
        paths, own = self.block.paths(segment), needs[segment.start : segment.stop]
        runners_up = paths.probabilities[1:].sum()
        total = paths.unlisted.sum() + paths.pruned.sum() + runners_up
        unlisted, pruned = paths.unlisted / total, paths.pruned / total
        steps = self._steps()[segment.start : segment.stop]
        own[:, Kind.EMBEDDING] = np.where(unlisted + pruned / 2 >= 1 / (2 + len(segment)), steps, 0)
        own[:-1, Kind.CHAIN] = _REPAIR * pruned[1:]
        own[-1, Kind.CHAIN] = runners_up / total * (_entropy(paths.probabilities) + _CHAIN_END)
        own[own < min(1, own.max())] = 0


def _entropy(probabilities: Floats) -> float:
    return float(-probabilities @ np.log2(probabilities + 1e-300))
