"""Finds the best modulation and rate of each coded baseline, and measures what it then spends.

The baselines are given three things free: the SNR, each block's length, and perfect knowledge of
whether a block decoded. The search and the measurement use different random blocks.
"""

import json
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from semwire.bench.baselines.bits import capacity
from semwire.bench.baselines.codes import FEWEST_BITS, Code, Family, Modem
from semwire.bench.estimates import Estimate, mean, rate
from semwire.channel.settings import ChannelSettings

LONGEST_LDPC_PAYLOAD = 3824  # A longer message is cut into equal blocks.
BISECTIONS = 6
LONG_BLOCK = 400  # Bits from which a block's success rises steeply with its length.
NEIGHBOUR = 0.02
HIGHEST_ORDER = 5
MOST_ATTEMPTS = 1000


class BitPipe:
    """Measures `blocks` blocks a point, or fewer of a long code.

    A `cache` file keeps every measurement under all that it depends on, for later runs.
    """

    def __init__(self, blocks: int, seed: int, cache: Path | None = None) -> None:
        self._blocks, self._seed, self._cache = blocks, seed, cache
        self._measured: dict[str, list[int]] = {}
        if cache and cache.exists():
            self._measured = json.loads(cache.read_text())

    def polar(self, sizes: Sequence[int], settings: ChannelSettings) -> Estimate:
        """Mean uses a fact, with a Polar block for each. A failed block is sent afresh."""
        return _over_sizes(sizes, lambda bits: self._uses("polar", bits, settings))

    def polar_combined(self, sizes: Sequence[int], settings: ChannelSettings) -> Estimate:
        """As `polar`, but a failed block is repeated in eighths, which the receiver adds up."""
        return _over_sizes(sizes, lambda bits: self._combined_uses(bits, settings))

    def ldpc(self, bits: float, settings: ChannelSettings) -> Estimate:
        """Mean uses for `bits` in one LDPC block. A failed block is sent afresh.

        The block is measured at the nearest of four sizes an octave, and scaled.
        """
        bits = max(bits, FEWEST_BITS)
        block = bits / math.ceil(bits / LONGEST_LDPC_PAYLOAD)
        size = max(round(2 ** (round(4 * math.log2(block)) / 4)), FEWEST_BITS)
        return self._uses("ldpc", size, settings).scaled(bits / size)

    def polar_recovery(
        self, sizes: Sequence[int], uses: int, settings: ChannelSettings
    ) -> Estimate:
        """The share of facts that arrive exactly in one shot of `uses` symbols each."""

        def recovery(bits: int) -> Estimate:
            codes = [Code("polar", bits, uses, order) for order in range(1, HIGHEST_ORDER + 1)]
            codes = [code for code in codes if code.is_possible][:2]
            if not codes:
                return Estimate(0.0, 0.0, 0.0, 0)
            best = max(codes, key=lambda code: self._success(code, settings, trial=True).value)
            return self._success(best, settings)

        return _over_sizes(sizes, recovery)

    def best_code(self, family: Family, bits: int, settings: ChannelSettings) -> Code:
        """The code with the fewest uses a delivered block, `uses / P(success)`.

        That lies near the length at which 90% of blocks decode, or 97% of long ones. Bisection
        finds it for the modulations just above the capacity.
        """
        limit = capacity(settings)
        lowest = math.floor(limit) + 1
        sought, slack = (0.97, 1.9) if bits > LONG_BLOCK else (0.9, 3.5)
        yields = {}
        for order in range(lowest, lowest + (1 if limit < 0.4 else 2)):
            short = max(bits, FEWEST_BITS) / limit
            long = short * slack
            for _ in range(BISECTIONS):
                middle = math.sqrt(short * long)
                code = Code(family, bits, round(middle), order)
                success = self._success(code, settings, trial=True).value if code.is_possible else 0
                yields[code] = success / code.uses
                short, long = (middle, long) if success < sought else (short, middle)
        return max(yields, key=yields.__getitem__)

    def _uses(self, family: Family, bits: int, settings: ChannelSettings) -> Estimate:
        """Few long blocks are tried in the search, so a neighbour of its choice may also count."""
        codes = [code := self.best_code(family, bits, settings)]
        if bits > LONG_BLOCK:
            step = -NEIGHBOUR if self._success(code, settings).value == 1 else NEIGHBOUR
            codes.append(code._replace(uses=round((1 + step) * code.uses)))
        costs = (self._cost(code, settings) for code in codes if code.is_possible)
        return min(costs, key=lambda uses: uses.value)

    def _cost(self, code: Code, settings: ChannelSettings) -> Estimate:
        success = self._success(code, settings)
        assert success.low is not None and success.high is not None
        chances = (success.value, success.high, success.low)
        value, low, high = (code.uses / max(chance, 1 / MOST_ATTEMPTS) for chance in chances)
        return Estimate(value, low, high, success.samples)

    def _combined_uses(self, bits: int, settings: ChannelSettings) -> Estimate:
        def measure(code: Code, trial: bool) -> Estimate:
            blocks, channel = self._draws(code, settings, trial)
            uses = self._once(
                f"combined {code} {blocks} {channel!r}",
                lambda: Modem(code).uses_when_combined(channel, blocks).tolist(),
            )
            return mean(uses)

        plain = self.best_code("polar", bits, settings)
        codes = [plain._replace(uses=round(share * plain.uses)) for share in (0.7, 0.8, 0.9, 1)]
        possible = (code for code in codes if code.is_possible)
        return measure(min(possible, key=lambda code: measure(code, trial=True).value), trial=False)

    def _success(self, code: Code, settings: ChannelSettings, trial: bool = False) -> Estimate:
        blocks, channel = self._draws(code, settings, trial)
        [successes] = self._once(
            f"once {code} {blocks} {channel!r}",
            lambda: [Modem(code).successes(channel, blocks)],
        )
        return rate(successes, blocks)

    def _draws(
        self, code: Code, settings: ChannelSettings, trial: bool
    ) -> tuple[int, ChannelSettings]:
        """How many blocks to send, and over which seeded channel. A trial is smaller."""
        blocks = self._blocks * min(1, 100 / code.bits) ** 0.75 / (4 if trial else 1)
        return math.ceil(blocks), settings.model_copy(update={"seed": 2 * self._seed + trial})

    def _once(self, key: str, measure: Callable[[], list[int]]) -> list[int]:
        if key not in self._measured:
            self._measured[key] = measure()
            if self._cache:
                draft = self._cache.with_suffix(".partial")
                draft.write_text(json.dumps(self._measured))
                draft.replace(self._cache)
        return self._measured[key]


def _over_sizes(sizes: Sequence[int], measure: Callable[[int], Estimate]) -> Estimate:
    """The mean over facts of these sizes: measured at no more than four, and linear between."""
    anchors = sorted(set(sizes))
    if len(anchors) > 4:
        anchors = sorted(set(np.quantile(sizes, [0, 0.4, 0.8, 1], method="nearest").tolist()))
    measured = [measure(bits) for bits in anchors]
    value, low, high = (
        float(np.interp(sizes, anchors, [getattr(each, field) for each in measured]).mean())
        for field in ("value", "low", "high")
    )
    return Estimate(value, low, high, sum(each.samples or 0 for each in measured))
