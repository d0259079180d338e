"""How much more to ask for. Too little costs a round trip, and too much costs channel uses.

Needs are reckoned in bits of information, and only then turned into symbols, so one policy serves
every signal-to-noise ratio. The constants were tuned on validation splits.
"""

import numpy as np

from semwire.arrays import Floats
from semwire.link.block import Block
from semwire.link.gauge import information
from semwire.link.streams import KINDS, Kind

OPENING_SHARE = 0.75
"""Of a typical fact's surprisal, how much the first round carries."""

_MOST_UNLISTED = 0.2
_MOST_DOUBT = 6.0
_STEP = 4.0
_STEP_PER_ODDS = 0.5
_STEP_GROWTH = 0.2
_HASTE = 0.08
_FIRST_EFFORT = 220.0
_EFFORT_DOUBLING = 8.0
_MOST_EFFORT = 4096.0
_CHAIN_RATE = 1.1
_CHAIN_SPARE = 0.7
_CHAIN_END = 3.0
_SLACK = 1.5
_REPAIR = 6.0
_BLAME = 0.45
_MOST_OFF_BEAM = 0.25
_MOST_SEGMENT_DOUBT = 1.0
_CHECK_SPARE = 2.0
_CHECK_SPARE_PER_ITEM = 0.25
_DISPERSION = 1.0


class Pacer:
    """Drives one block to its check word: embeddings, then chains, then repairs."""

    def __init__(self, block: Block, typical_bits: float, check_bits: int) -> None:
        self.block = block
        self._opening = OPENING_SHARE * typical_bits
        self._check_bits = check_bits
        self._bits = np.zeros((len(block.items), KINDS))
        self._steps = np.zeros(len(block.items))
        self._rounds = self._failures = 0

    def efforts(self, rate: float) -> Floats:
        """Search steps for each item: more for those that have resisted more symbols."""
        doublings = np.clip(self._past_opening() / _EFFORT_DOUBLING, 0, 20)
        return np.minimum(_FIRST_EFFORT * 2**doublings / min(rate / 1.3, 1) ** _EXP, _MOST_EFFORT)

    def needs(self) -> Floats:
        """(items, KINDS): the bits that each stream needs now. This may verify the block."""
        block = self.block
        self._bits = block.totals(information(block.heard))
        self._rounds += 1
        needs = np.zeros_like(self._bits)
        self._list_and_chain(needs)
        ready = [s for s in block.segments if not needs[s.start : s.stop].any()]
        for segment in ready:
            self._repair_if_doubtful(segment, needs)
        spare = _CHECK_SPARE + _CHECK_SPARE_PER_ITEM * len(block.items)
        if len(ready) == len(block.segments) and self._bits[0, Kind.CHECK] > self._check_bits / 2:
            trial = block.try_check_word()
            if trial.belief > 0.9:
                needs[:] = 0
                needs[0, Kind.CHECK] = trial.shortfall + spare / 2 + 1
                return needs
            if not needs.any():
                self._repair_after_failure(needs)
        needs *= 1 + _HASTE * np.clip(self._rounds - 3, 0, 6) * (len(block.items) / 64) ** 0.5
        lacking = self._check_bits + 1 + spare - self._bits[0, Kind.CHECK]
        needs[0, Kind.CHECK] += lacking if lacking > _SLACK else 0
        return needs

    def _past_opening(self) -> Floats:
        return self._bits[:, Kind.EMBEDDING] - self._opening

    def _list_and_chain(self, needs: Floats) -> None:
        """Lengthen each embedding until it has a good shortlist, then chain away that list's doubt."""
        coverage = np.array([found.probabilities.sum() for found in self.block.lists])
        doubt = np.array([_entropy(found.probabilities) for found in self.block.lists])
        past = self._past_opening()
        odds = np.log2(1 / coverage.clip(0.01, 0.9) - 1)
        steps = _STEP + _STEP_PER_ODDS * odds + _STEP_GROWTH * past.clip(0)
        self._steps = np.maximum(steps, -past).clip(1)
        listed = (1 - coverage <= _MOST_UNLISTED) & (doubt <= _MOST_DOUBT)
        planned = _CHAIN_RATE * doubt + _CHAIN_SPARE
        for segment in self.block.segments:
            planned[segment[-1]] += _CHAIN_END * (len(self.block.items) > 1)
        lacking = planned - self._bits[:, Kind.CHAIN]
        needs[:, Kind.EMBEDDING] = np.where(listed, 0, self._steps)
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
        doubts = np.array(
            [1 + 1e-9 - self.block.paths(s).probabilities.max(initial=0) for s in segments]
        )
        for segment, doubt in zip(segments, doubts, strict=True):
            if doubt >= doubts.max() * _SUSPECT**self._failures:
                self._repair(segment, needs)
        if self._failures > 3:
            needs[:, Kind.EMBEDDING] = self._steps
            needs[:, Kind.CHAIN] += _REPAIR
        needs[0, Kind.CHECK] = 2 * self._failures

    def _repair(self, segment: range, needs: Floats) -> None:
        """Share out more bits by the chance that each link is where the segment went wrong."""
        paths, own = self.block.paths(segment), slice(segment.start, segment.stop)
        runners_up = paths.probabilities[1:].sum()
        total = paths.unlisted.sum() + paths.pruned.sum() + runners_up
        blame, pruned = (paths.unlisted + paths.pruned / 2) / total, paths.pruned / total
        doubt = _entropy(paths.probabilities)
        chain = np.append(_REPAIR * pruned[1:], runners_up / total * doubt + _REND)
        needs[own, Kind.EMBEDDING] = np.where(
            blame >= max(_BLAME * blame.max(), 0.03), self._steps[own] * _RSTEP, 0
        )
        needs[own, Kind.CHAIN] = np.where(chain >= 1, chain, 0)


_SUSPECT = 0.2
_EXP = 1.0
_REND = 3.0
_RSTEP = 1.5


def _entropy(probabilities: Floats) -> float:
    return float(-probabilities @ np.log2(probabilities + 1e-300))
