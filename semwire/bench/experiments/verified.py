"""Channel uses a verified fact: against SNR, message size, impairments and new names."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semwire.bench.baselines.bits import capacity, spelling_bits
from semwire.bench.baselines.uniform import UniformPrior
from semwire.bench.charts import Chart, Position
from semwire.bench.estimates import Estimate, mean, share
from semwire.bench.setting import FADINGS, MESSAGE, Setting, messages
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase
from semwire.link.profile import Profile
from semwire.local import LocalLink

USES = "channel uses a fact"
MESSAGE_SIZES = (1, 8, MESSAGE)
QUANTIZER_BITS = (1, 2, 3, 4, 8)
LOSSES = (0.0, 0.1, 0.2, 0.4)
MOST_MESSAGES = 128  # Of a small size. They cost more a fact, and their interval is narrow.
UNIFORM_MESSAGES = 3  # Without a prior, decoding scores every name for every hypothesis.


class Delivery(NamedTuple):
    uses: Estimate
    rounds: Estimate
    verified: Estimate
    verified_but_wrong: int


def deliver(link: LocalLink, batches: list[list[Fact]]) -> Delivery:
    """Send each message until it verifies. The first message and check words are counted."""
    sent = [(link.send(batch), batch) for batch in batches if len(batch) == len(batches[0])]
    return Delivery(
        mean([transfer.channel_uses / len(batch) for transfer, batch in sent]),
        mean([transfer.rounds for transfer, _ in sent]),
        share([transfer.reception.verified for transfer, _ in sent]),
        sum(
            transfer.reception.verified and [got.fact for got in transfer.reception.facts] != batch
            for transfer, batch in sent
        ),
    )


def uses_against_snr(setting: Setting) -> Iterator[Chart]:
    """Messages of 64 facts beside every baseline, under AWGN and Rayleigh fading."""
    knowledge, batches = setting.models.prior.knowledge, messages(setting.facts)
    bits = math.log2(len(knowledge.entities))
    flat = Profile({relation: [bits] * relation.arity for relation in knowledge.relations})
    for fading, name in FADINGS.items():
        title = f"{setting.corpus.name}, {name}, {MESSAGE} facts a message"
        chart = Chart(f"uses-{name.lower()}", title, "SNR (dB)", USES, log_y=True)
        for snr_db in setting.plan.snrs_db:
            channel = setting.channel(snr_db, fading)
            _add_link(chart, "Semwire", snr_db, deliver(setting.link(channel), batches))
            ignorant = LocalLink(UniformPrior(knowledge), flat, channel)
            delivery = deliver(ignorant, batches[:UNIFORM_MESSAGES])
            _add_link(chart, "Semwire, uniform prior", snr_db, delivery)
            _add_baselines(chart, snr_db, setting, channel)
        yield chart


def uses_against_message_size(setting: Setting) -> Iterator[Chart]:
    """Messages of 1, 8 and 64 facts, each with its check word."""
    for snr_db in setting.plan.snrs_db:
        channel, title = setting.channel(snr_db), f"{setting.corpus.name}, AWGN at {snr_db:g} dB"
        chart = Chart(f"sizes-at-{snr_db:g}-db", title, "facts a message", USES, log_x=True)
        for size in MESSAGE_SIZES:
            batches = messages(setting.facts, size)[:MOST_MESSAGES]
            _add_link(chart, "Semwire", size, deliver(setting.link(channel), batches))
            _add_baselines(chart, size, setting, channel, size)
        yield chart


def impairments(setting: Setting) -> Iterator[Chart]:
    """Quantization at 10 dB, and frame loss at 0 dB."""
    name, batches = setting.corpus.name, messages(setting.facts)
    chart = Chart("quantization", f"{name}, AWGN at 10 dB", "quantizer bits", USES)
    for bits in QUANTIZER_BITS:
        channel = setting.channel(10).model_copy(update={"quantize_bits": bits})
        _add_link(chart, "Semwire", bits, deliver(setting.link(channel), batches))
        if setting.pipe:
            polar = setting.pipe.polar(setting.packed_bits, setting.channel(10))
            chart.add("Polar, no quantizer", bits, polar)
    yield chart

    chart = Chart("loss", f"{name}, AWGN at 0 dB", "share of frames lost", USES)
    for loss in LOSSES:
        channel = setting.channel(0).model_copy(update={"loss": loss})
        _add_link(chart, "Semwire", loss, deliver(setting.link(channel), batches))
        for label, uses in _baselines(setting, setting.channel(0), MESSAGE):
            chart.add(label, loss, uses.scaled(1 / (1 - loss)))
    chart.remarks["baselines"] = "Each resends exactly what was lost: its uses over 1 - loss."
    yield chart


def new_names(setting: Setting) -> Iterator[Chart]:
    """With the test facts' new names declared beforehand, and without."""
    channel, batches = setting.channel(0), messages(setting.facts)
    title = f"{setting.corpus.name}, AWGN at 0 dB"
    chart = Chart("names", title, "new names", USES, kind="bars")
    _add_link(chart, "Semwire", "declared", deliver(setting.link(channel), batches))
    _add_baselines(chart, "declared", setting, channel)

    trained = KnowledgeBase.of(setting.corpus.train)
    link = setting.link(channel, Prior(trained, setting.models.prior.model))
    _add_link(chart, "Semwire", "undeclared", deliver(link, batches))
    spelled = sum(spelling_bits(batch, trained.entities) for batch in batches) / len(setting.facts)
    for label, uses in _baselines(setting, channel, MESSAGE):
        bits = setting.compressed_bits if "prior" in label else np.mean(setting.packed_bits)
        chart.add(label, "undeclared", uses.scaled(1 + spelled / float(bits)))
    chart.remarks["spelling bits a fact"] = spelled
    chart.remarks["baselines"] = "Each spells new names in UTF-8, at its own uses a bit."
    yield chart


def _add_link(chart: Chart, label: str, x: Position, delivery: Delivery) -> None:
    chart.add(label, x, delivery.uses)
    chart.remarks[f"{label} at {x}"] = delivery._asdict()


def _add_baselines(
    chart: Chart, x: Position, setting: Setting, channel: ChannelSettings, size: int = MESSAGE
) -> None:
    for label, uses in _baselines(setting, channel, size):
        chart.add(label, x, uses)
    chart.remarks["packed bits a fact"] = float(np.mean(setting.packed_bits))
    chart.remarks["bits a fact under the prior"] = setting.compressed_bits


def _baselines(
    setting: Setting, channel: ChannelSettings, size: int
) -> Iterator[tuple[str, Estimate]]:
    """What each bit pipe spends on a fact, in messages of `size` facts."""
    packed, compressed = float(np.mean(setting.packed_bits)), setting.compressed_bits
    if pipe := setting.pipe:
        yield "Polar", pipe.polar(setting.packed_bits, channel)
        yield "Polar, combining", pipe.polar_combined(setting.packed_bits, channel)
        yield "LDPC", pipe.ldpc(size * packed, channel).scaled(1 / size)
        yield "LDPC, same prior", pipe.ldpc(size * compressed, channel).scaled(1 / size)
    yield "Shannon limit, packed", Estimate(packed / capacity(channel))
    yield "Shannon limit, same prior", Estimate(compressed / capacity(channel))
