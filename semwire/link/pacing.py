"""How much more to ask for. Too little costs a round trip, and too much costs channel uses.

An item's embedding grows until the search has a shortlist that probably holds the truth. Its chain
stream then gets about as many bits as that list has entropy. A segment whose chain does not settle
is repaired at the links most likely to be at fault. Needs are reckoned in bits of information, so
one policy serves every channel. The constants were tuned on validation splits.

A full block waits for the slowest of many items, and shares its check word among them, so it asks
generously. A lone item does neither. A `Margin` holds a value for each of these two.
"""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats
from semwire.link.block import Block
from semwire.link.gauge import information
from semwire.link.streams import BLOCK_ITEMS, KINDS, Kind


class Margin(NamedTuple):
    lone: float
    full: float

    def of(self, block: Block) -> float:
        """The value for a block between the two, linear in one item's share of the block."""
        thrift = (BLOCK_ITEMS / len(block.items) - 1) / (BLOCK_ITEMS - 1)
        return self.full + thrift * (self.lone - self.full)


OPENING_SHARE = 0.75
"""Of a typical fact's surprisal, how much the first round carries."""

_LEAST_COVERAGE = 0.75  # A shortlist will do once it is this sure to hold the truth,
_MOST_DOUBT = 8.0  # and has no more entropy than this.
_STEP = Margin(2.5, 3.8)  # Bits added to an embedding whose list has even odds,
_STEP_SPREAD = 6.0  # more where many items resist, as their surprisals are then far apart,
_STEP_PER_ODDS = 0.4  # more for each halving of those odds,
_STEP_GROWTH = Margin(0.4, 0.75)  # and, with no list at all, more for each bit past the opening.
_SURPRISE = 11.0  # Bits past the opening, from which on an embedding is asked for in turns.

_FIRST_EFFORT = 600.0  # Search steps, where a symbol carries one bit.
_EFFORT_DOUBLING = 9.0  # Bits past the opening.
_MOST_EFFORT = 4096.0

_CHAIN_RATE = Margin(0.4, 1.1)  # Chain bits for each bit of a shortlist's entropy,
_CHAIN_SPARE = 0.5  # bits on top of that,
_CHAIN_END = 5.0  # and more at a segment's end, which no later symbol covers.
_SLACK = 2.0  # A stream that lacks fewer bits is not topped up.

_MOST_OFF_BEAM = 0.25  # A segment is repaired if the truth has this likely left the beam,
_MOST_SEGMENT_DOUBT = Margin(4.0, 1.0)  # or if its paths have more entropy than this.
_BLAME = 0.22  # A link's embedding is suspect if it has this much of the worst link's blame.
_SUSPICION = 4.0  # More bits for a suspect, for each time that it was one before.
_REPAIR = 5.5  # Chain bits for a link before which the beam surely overflowed.
_REPAIR_END = 2.0
_PATIENCE = 3  # Failed checks, after which every item is suspect.

_CHECK_SPARE = Margin(-2.5, 2.0)  # Bits of check word past the threshold, against bad luck,
_CHECK_SPARE_PER_ITEM = 0.16  # more in a long block, where they cost less than a round,
_CHECK_SPARE_LATE = Margin(0.0, 6.0)  # and more after repairs, which leave more hypotheses to test.
_HASTE = 0.12  # How fast requests grow in a full block's late rounds, when few items are left.


class Pacer:
    """Drives one block to its check word."""

    def __init__(self, block: Block, typical_bits: float, check_bits: int) -> None:
        self._block = block
        self._opening = OPENING_SHARE * typical_bits
        self._check_bits = check_bits
        self._check_spare = _CHECK_SPARE.of(block) + _CHECK_SPARE_PER_ITEM * len(block.items)
        self._bits: Floats = np.zeros((len(block.items), KINDS))  # What each stream has brought.
        self._steps = np.zeros(len(block.items))  # What each embedding gets, should it need more.
        self._resisted = np.zeros(len(block.items), bool)  # Whether it ever lacked a list.
        self._suspicions = np.zeros(len(block.items))
        self._rounds = self._failures = 0

    def efforts(self, bits_per_symbol: float) -> Floats:
        """Search steps for each item: more where it has resisted, and where symbols are dear."""
        doublings = np.clip(self._past_opening() / _EFFORT_DOUBLING, 0, 10)
        efforts: Floats = _FIRST_EFFORT * 2**doublings / bits_per_symbol**0.5
        return efforts.clip(max=_MOST_EFFORT)

    def needs(self) -> Floats:
        """(items, KINDS): the bits that each stream needs now. This may verify the block."""
        block = self._block
        self._bits = block.totals(information(block.heard))
        self._rounds += 1
        needs = self._list_and_chain()
        chained = [s for s in block.segments if not needs[s.start : s.stop].any()]
        for segment in filter(self._is_doubtful, chained):
            self._repair(segment, needs)
        check_heard = self._bits[0, Kind.CHECK]
        if chained == block.segments and check_heard > self._check_bits / 2:
            trial = block.try_check_word()
            if trial.belief > 0.9:
                needs[:] = 0
                needs[0, Kind.CHECK] = trial.shortfall + max(self._check_spare / 2, 0) + 1
                return needs
            if not needs.any():
                self._repair_after_failure(needs)
        needs *= 1 + _HASTE * np.clip(self._rounds - 4, 0, 6) * len(block.items) / BLOCK_ITEMS
        self._take_surprises_in_turns(needs)
        spare = self._check_spare + _CHECK_SPARE_LATE.of(block) * (self._rounds > 3)
        if (lacking := self._check_bits + 1 + spare - check_heard) > _SLACK:
            needs[0, Kind.CHECK] += lacking
        return needs

    def _past_opening(self) -> Floats:
        return self._bits[:, Kind.EMBEDDING] + self._bits[:, Kind.TURNS] - self._opening

    def _list_and_chain(self) -> Floats:
        lists, past = self._block.lists, self._past_opening()
        coverage = np.array([found.probabilities.sum() for found in lists])
        doubt = np.array([_entropy(found.probabilities) for found in lists])
        listed = (coverage >= _LEAST_COVERAGE) & (doubt <= _MOST_DOUBT)
        self._resisted |= ~listed
        odds_against = 1 / coverage.clip(0.01, 0.9) - 1
        growth = _STEP_GROWTH.of(self._block) * past.clip(0) * (1 - coverage)
        spread = _STEP_SPREAD * self._resisted.sum() / BLOCK_ITEMS
        steps = _STEP.of(self._block) + spread + _STEP_PER_ODDS * np.log2(odds_against) + growth
        self._steps = np.maximum(steps, -past)
        planned = _CHAIN_RATE.of(self._block) * doubt + _CHAIN_SPARE
        planned[[segment[-1] for segment in self._block.segments if len(segment) > 1]] += _CHAIN_END
        lacking = planned - self._bits[:, Kind.CHAIN]
        needs = np.zeros_like(self._bits)
        needs[:, Kind.EMBEDDING] = np.where(listed, 0, self._steps)
        needs[:, Kind.CHAIN] = np.where(listed & (lacking > _SLACK), lacking, 0)
        return needs

    def _take_surprises_in_turns(self, needs: Floats) -> None:
        surprising = self._past_opening() + needs[:, Kind.EMBEDDING] > _SURPRISE
        needs[surprising, Kind.TURNS] = needs[surprising, Kind.EMBEDDING]
        needs[surprising, Kind.EMBEDDING] = 0

    def _is_doubtful(self, segment: range) -> bool:
        on_beam = self._block.paths(segment).probabilities
        most_doubt = _MOST_SEGMENT_DOUBT.of(self._block)
        return bool(1 - on_beam.sum() > _MOST_OFF_BEAM or _entropy(on_beam) > most_doubt)

    def _repair(self, segment: range, needs: Floats) -> None:
        """Share out bits by the chance that each link is at fault, if the best path is wrong."""
        paths, own = self._block.paths(segment), slice(segment.start, segment.stop)
        runners_up = paths.probabilities[1:].sum()
        wrong = paths.unlisted.sum() + paths.pruned.sum() + runners_up + 1e-300
        blame = (paths.unlisted + paths.pruned / 2) / wrong
        suspect = blame >= max(_BLAME * blame.max(), 0.03)
        steps = self._steps[own] + _SUSPICION * self._suspicions[own]
        at_end = _REPAIR_END + _entropy(paths.probabilities) * runners_up / wrong
        chain = np.append(_REPAIR * paths.pruned[1:] / wrong, at_end)
        needs[own, Kind.EMBEDDING] = np.where(suspect, steps, 0)
        self._suspicions[own] += suspect
        needs[own, Kind.CHAIN] = np.where(chain >= 1, chain, 0)

    def _repair_after_failure(self, needs: Floats) -> None:
        """The check word rejects all that is likely: suspect ever surer segments, then them all."""
        self._failures += 1
        segments = self._block.segments
        doubts = [1 + 1e-9 - self._block.paths(s).probabilities.max(initial=0) for s in segments]
        for segment, doubt in zip(segments, doubts, strict=True):
            if doubt >= max(doubts) / 5**self._failures:
                self._repair(segment, needs)
        if self._failures > _PATIENCE:
            needs[:, Kind.EMBEDDING] = self._steps
            needs[:, Kind.CHAIN] += _REPAIR
        needs[0, Kind.CHECK] = 2 * self._failures


def _entropy(probabilities: Floats) -> float:
    return float(-probabilities @ np.log2(probabilities + 1e-300))
