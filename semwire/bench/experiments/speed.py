"""One-shot decoding speed on one core, side by side with Sionna's list-8 Polar decoder."""

import gc
import statistics
import time
from collections.abc import Iterator

from threadpoolctl import threadpool_limits

from semwire.bench.baselines.codes import Code, Modem
from semwire.bench.charts import Chart
from semwire.bench.estimates import Estimate, mean, share
from semwire.bench.setting import Setting, messages
from semwire.channel.blocks import carry_blocks
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.link.decoder import Decoder
from semwire.link.events import Frame
from semwire.link.listener import Listener
from semwire.link.sender import Sender
from semwire.local import rehearse

SNRS_DB = (0, 10)
POLAR_BATCHES = (64, 2048)
POLAR_REPEATS = 5


def speed(setting: Setting) -> Iterator[Chart]:
    """Facts decoded in a second of CPU time, at the budget that Polar needs.

    Only the receivers are timed: Semwire's from frames to facts, on facts that its warm decoder
    has not met, and Sionna's from ready log-likelihood ratios to bits.
    """
    title = f"{setting.corpus.name}, AWGN, one shot at Polar's budget, one core"
    chart = Chart("speed", title, "SNR", "facts a second", kind="bars")
    facts, bits = setting.test[: 4 * setting.plan.facts], statistics.mode(setting.packed_bits)
    assert setting.pipe
    with threadpool_limits(1):
        for snr_db in SNRS_DB:
            channel, x = setting.channel(snr_db), f"{snr_db} dB"
            budget = round(setting.pipe.polar(setting.packed_bits, channel).value)
            ours, exact = _link_speed(setting, facts, budget, channel)
            chart.add("Semwire, 64 a message", x, ours)
            chart.remarks[f"Semwire at {x}"] = {"uses": budget, "exact": exact}

            uses = round(setting.pipe.polar([bits], channel).value)
            code = setting.pipe.best_code("polar", bits, channel)._replace(uses=uses)
            for batch in POLAR_BATCHES:
                theirs, exact = _polar_speed(code, batch, channel)
                chart.add(f"Polar, {batch} a batch", x, theirs)
            chart.remarks[f"Polar at {x}"] = {"uses": uses, "exact": exact}
    yield chart


def _link_speed(
    setting: Setting, facts: list[Fact], budget: int, settings: ChannelSettings
) -> tuple[Estimate, Estimate]:
    prior, profile, _ = setting.models
    decoder, channel = Decoder(prior, profile), Channel(settings)
    rehearse(decoder)
    gc.freeze()  # As a receiver does. One walk over all that is loaded outlasts the whole test.
    names = prior.knowledge.entities, prior.knowledge.relations
    seconds, exact = [], []
    for number, batch in enumerate(messages(facts)):
        sender = Sender(str(number), batch, profile, *names, symbols_per_fact=budget)
        events = channel.carry(sender.open())
        started = time.process_time()
        listener = Listener(decoder, sender.header)
        for event in events:
            if isinstance(event, Frame):
                listener.hear(event)
            else:
                listener.end_round(event)
        received = listener.reception.facts
        seconds.append((time.process_time() - started) / len(batch))
        exact += [got.fact == fact for got, fact in zip(received, batch, strict=True)]
    return mean(seconds).inverse(), share(exact)


def _polar_speed(code: Code, batch: int, settings: ChannelSettings) -> tuple[Estimate, Estimate]:
    modem = Modem(code)
    payloads = modem.draw(batch, seed=0)
    ratios = modem.demodulate(carry_blocks(Channel(settings), modem.modulate(payloads).numpy()))
    exact = (modem.decode(ratios) == payloads).all(1).tolist()
    seconds = []
    for _ in range(POLAR_REPEATS):
        started = time.process_time()
        modem.decode(ratios)
        seconds.append((time.process_time() - started) / batch)
    return mean(seconds).inverse(), share(exact)
