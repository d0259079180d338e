"""The whole channel: quantize, fade, add noise, drop frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from semwire.channel.fading import RayleighFading
from semwire.channel.impairment import Impairment
from semwire.channel.loss import FrameLoss
from semwire.channel.noise import GaussianNoise
from semwire.channel.quantizer import Quantizer
from semwire.channel.settings import ChannelSettings
from semwire.link.events import Forward, Frame


@dataclass
class ChannelStats:
    """Totals of what was sent into the channel, dropped frames included."""

    symbols: int = 0
    energy: float = 0.0
    frames: int = 0
    dropped: int = 0


class Channel:
    """Impairs frames as its settings say, then by any further `impairments`. Markers pass."""

    def __init__(self, settings: ChannelSettings, impairments: Sequence[Impairment] = ()) -> None:
        self.stats = ChannelStats()
        self._further = impairments
        self.tune(settings)

    def tune(self, settings: ChannelSettings) -> None:
        """Put new settings in force, and start their randomness from the seed."""
        self.settings = settings
        self._rng = np.random.default_rng(settings.seed)
        self._stages = [*_stages(settings), *self._further]

    def carry(self, events: Iterable[Forward]) -> list[Forward]:
        carried = (self._impair(event) if isinstance(event, Frame) else event for event in events)
        return [event for event in carried if event is not None]

    def _impair(self, frame: Frame) -> Frame | None:
        self.stats.frames += 1
        self.stats.symbols += len(frame.symbols)
        self.stats.energy += float(np.square(frame.symbols, dtype=np.float64).sum())
        for stage in self._stages:
            impaired = stage.apply(frame, self._rng)
            if impaired is None:
                self.stats.dropped += 1
                return None
            frame = impaired
        return frame


def _stages(settings: ChannelSettings) -> Iterator[Impairment]:
    if settings.quantize_bits:
        yield Quantizer(settings.quantize_bits)
    if settings.fading == "rayleigh":
        yield RayleighFading(settings.coherence)
    if settings.snr_db is not None:
        yield GaussianNoise(settings.snr_db)
    if settings.loss:
        yield FrameLoss(settings.loss, settings.burst_length)
