"""Sionna's 5G Polar and LDPC codes on Gray-mapped QAM, sent over Semwire's own channel."""

import math
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semwire.arrays import Ints
from semwire.channel.blocks import Heard, carry_blocks
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.errors import UnavailableError

Family = Literal["polar", "ldpc"]
Stage = Callable[[Tensor], Tensor]

FEWEST_BITS = 12  # Both codes pad a shorter payload.
LONGEST_POLAR = 1088
LIST_SIZE = 8
LDPC_ITERATIONS = 20
MOST_PIECES = 32
PIECES_A_BLOCK = 8  # A combined retransmission repeats this fraction of the block.


class Code(NamedTuple):
    """`bits` of payload in `uses` real symbols of `order` coded bits each (1 is QPSK)."""

    family: Family
    bits: int
    uses: int
    order: int

    @property
    def is_possible(self) -> bool:
        """Whether the standard has a code of this rate. Polar needs room for its CRC."""
        bits = max(self.bits, FEWEST_BITS)
        least = bits + 12 if self.family == "polar" else 1.09 * bits + self.order
        return self.uses * self.order >= least


class Modem:
    """Both ends of one code. Below the code's lowest rate, the codeword repeats."""

    def __init__(self, code: Code) -> None:
        try:
            from sionna.phy.mapping import pam
        except ImportError as error:
            raise UnavailableError(
                "the coded baselines need Sionna: pip install 'semwire[bench]'"
            ) from error
        self.code, self._bits = code, max(code.bits, FEWEST_BITS)
        build = _polar if code.family == "polar" else _ldpc
        self._encode, self._decode, self._length = build(self._bits, code.uses, code.order)
        self._levels = torch.tensor(pam(code.order).real, dtype=torch.float32)
        self._weights = 2 ** torch.arange(code.order).flip(0)
        self._sources = torch.arange(code.uses * code.order) % self._length

    def draw(self, blocks: int, seed: int) -> Tensor:
        """Random payloads: (blocks, bits)."""
        generator = torch.Generator().manual_seed(seed)
        return torch.randint(2, (blocks, self._bits), generator=generator).float()

    def modulate(self, payloads: Tensor) -> Tensor:
        """(blocks, uses) symbols of mean power 1."""
        coded = self._encode(payloads)[:, self._sources].long()
        return self._levels[coded.view(len(payloads), -1, self.code.order) @ self._weights]

    def demodulate(self, heard: Heard) -> Tensor:
        """Exact `log P(1)/P(0)` of each coded bit: (blocks, symbols, order)."""
        symbols, gains, variances = (torch.tensor(part).float()[..., None] for part in heard)
        fits = -(symbols - gains * self._levels).square() / (2 * variances)
        is_one = torch.arange(len(self._levels)) & self._weights[:, None] > 0
        ratios = [fits[..., bit].logsumexp(-1) - fits[..., ~bit].logsumexp(-1) for bit in is_one]
        return torch.stack(ratios, -1)

    def decode(self, ratios: Tensor) -> Tensor:
        """The payloads, from (blocks, uses, order) log-likelihood ratios."""
        zeros = torch.zeros(len(ratios), self._length)
        return self._decode(zeros.index_add(1, self._sources, ratios.flatten(1)))

    def successes(self, settings: ChannelSettings, blocks: int) -> int:
        """How many random blocks decode exactly, each sent once."""
        payloads = self.draw(blocks, settings.seed or 0)
        heard = carry_blocks(Channel(settings), self.modulate(payloads).numpy())
        return int((self.decode(self.demodulate(heard)) == payloads).all(1).sum())

    def uses_when_combined(self, settings: ChannelSettings, blocks: int) -> Ints:
        """The uses of each block, if it is repeated piece by piece until the sum decodes."""
        channel, length = Channel(settings), self.code.uses
        payloads = self.draw(blocks, settings.seed or 0)
        symbols, pending = self.modulate(payloads), torch.arange(blocks)
        ratios, uses = torch.zeros(blocks, length, self.code.order), np.zeros(blocks, np.int64)
        pieces = torch.split(torch.arange(length), 2 * math.ceil(length / PIECES_A_BLOCK / 2))
        schedule = [torch.arange(length), *(pieces[at % len(pieces)] for at in range(MOST_PIECES))]
        for piece in schedule:
            sent = pending[:, None], piece
            ratios[sent] += self.demodulate(carry_blocks(channel, symbols[sent].numpy()))
            uses[pending.numpy()] += len(piece)
            pending = pending[(self.decode(ratios[pending]) != payloads[pending]).any(1)]
            if not len(pending):
                break
        return uses


def _polar(bits: int, uses: int, order: int) -> tuple[Stage, Stage, int]:
    from sionna.phy.fec.polar import Polar5GDecoder, Polar5GEncoder

    length = min(uses * order, LONGEST_POLAR)
    with redirect_stdout(None):  # Sionna prints that it omits the parity bits of short blocks.
        encoder = Polar5GEncoder(bits, length, device="cpu")
        decoder = Polar5GDecoder(encoder, dec_type="SCL", list_size=LIST_SIZE, device="cpu")
    return encoder, decoder, length


def _ldpc(bits: int, uses: int, order: int) -> tuple[Stage, Stage, int]:
    from sionna.phy.fec.ldpc import LDPC5GDecoder, LDPC5GEncoder

    length = min(uses, 5 * bits // order) * order
    encoder = LDPC5GEncoder(bits, length, num_bits_per_symbol=order, device="cpu")
    return encoder, LDPC5GDecoder(encoder, num_iter=LDPC_ITERATIONS, device="cpu"), length
