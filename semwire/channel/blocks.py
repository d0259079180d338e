"""Carries plain blocks of symbols over the channel, for schemes other than the link."""

from typing import NamedTuple

import numpy as np

from semwire.arrays import Floats
from semwire.channel.channel import Channel
from semwire.channel.quantizer import Quantizer
from semwire.link.events import MAX_FRAME_SYMBOLS, Frame, Header

VARIANCE_FLOOR = 1e-4
_HEADER = Header("blocks", fact_count=1, profile="", one_shot=True)


class Heard(NamedTuple):
    """`symbols = gains · sent + noise`, all (blocks, length). A lost symbol has gain 0."""

    symbols: Floats
    gains: Floats
    variances: Floats  # Of the noise and of any quantizer's distortion. Never 0.


def carry_blocks(channel: Channel, sent: Floats) -> Heard:
    """Send (blocks, length) symbols one block after another, in full frames."""
    flat = sent.reshape(-1)
    symbols, gains, variances = np.zeros(flat.size), np.zeros(flat.size), np.ones(flat.size)
    for start in range(0, flat.size, MAX_FRAME_SYMBOLS):
        span = slice(start, start + MAX_FRAME_SYMBOLS)
        offsets = np.arange(len(flat[span]))
        for frame in channel.carry([Frame(_HEADER, np.zeros_like(offsets), offsets, flat[span])]):
            assert isinstance(frame, Frame)
            fading = 1.0 if frame.gains is None else frame.gains
            gain = Quantizer(frame.quantize_bits).gain if frame.quantize_bits else 1.0
            symbols[span], gains[span] = frame.symbols, gain * fading
            variances[span] = frame.noise_variance + (1 - gain**2) * fading**2 + VARIANCE_FLOOR
    return Heard(*(part.reshape(sent.shape) for part in (symbols, gains, variances)))
