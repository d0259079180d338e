"""What the two ends do with each event, and what the events give away."""

import random
from dataclasses import replace

import numpy as np
import pytest

from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.errors import InvalidInputError, SemwireError
from semwire.facts import Fact
from semwire.link.check_word import CheckWord
from semwire.link.decoder import Decoder
from semwire.link.events import Finished, Frame, Header, Request
from semwire.link.hash_stream import stream_scores, stream_symbols
from semwire.link.listener import Listener
from semwire.link.observations import Observations
from semwire.link.profile import Profile
from semwire.link.sender import Sender
from semwire.local import converse


def sender_of(facts, prior, message_id="m", **options):
    knowledge = prior.knowledge
    return Sender(message_id, facts, Profile(), knowledge.entities, knowledge.relations, **options)


def test_messages_of_equal_length_open_alike(prior, stored):
    other = [Fact("new", (None,)), Fact("hub", ("a stranger", "A1")), Fact("w", ("C1",) * 16)] * 10
    first, second = (sender_of(facts, prior, opening=20).open() for facts in (stored[:30], other))
    assert first[-1] == second[-1]
    for one, another in zip(first[:-1], second[:-1], strict=True):
        assert one.header == another.header
        assert (one.streams == another.streams).all()
        assert (one.offsets == another.offsets).all()
        assert one.symbols.nbytes == another.symbols.nbytes
        assert len(set(one.streams)) == 30  # Interleaved: every frame holds some of every fact.


def test_duplicated_and_reordered_frames_change_nothing(prior, stored):
    def run(disturb):
        sender = sender_of(stored[:64], prior, opening=16)
        listener = Listener(Decoder(prior, Profile()), sender.header)
        channel, events = Channel(ChannelSettings(snr_db=0, seed=0)), sender.open()
        while True:
            *frames, marker = channel.carry(events)
            for frame in disturb(frames):
                listener.hear(frame)
            feedback = listener.end_round(marker)
            assert listener.end_round(marker) is feedback
            if isinstance(feedback, Finished):
                return listener.reception, sender.channel_uses
            events = sender.answer(feedback)

    plain = run(list)
    assert plain[0].verified
    assert run(lambda frames: random.Random(0).sample(frames * 2, 2 * len(frames))) == plain


@pytest.mark.parametrize("settings", [{"snr_db": 0}, {"snr_db": 6, "quantize_bits": 1}], ids=str)
def test_a_check_word_of_6_bits_passes_fewer_than_1_in_64_wrong_blocks(settings):
    """Each block is offered 40 wrong hypotheses, again after each of 12 rounds of check symbols."""
    rng, channel = np.random.default_rng(0), Channel(ChannelSettings(seed=0, **settings))
    offsets, blocks, false_passes, true_passes = np.arange(48), 2000, 0, 0
    for seeds in rng.integers(2**64, size=(blocks, 41), dtype=np.uint64):
        symbols = stream_symbols(np.full(48, seeds[0]), offsets)
        frame = Frame(Header("m", 1, ""), np.zeros(48, int), offsets, symbols)
        ratios, check = Observations.of(channel.carry([frame])).log_ratios(), CheckWord(bits=6)
        scores = np.max([stream_scores(seeds, offsets[:n], ratios[:n]) for n in range(4, 49, 4)], 0)
        false_passes += (check.shortfalls(seeds[1:], scores[1:]) < 0).any()
        true_passes += CheckWord(bits=6).shortfalls(seeds[:1], scores[:1])[0] < 0
    assert 0 < false_passes < blocks / 64
    assert true_passes > 0.98 * blocks


def test_a_weak_check_word_keeps_its_bound_over_the_whole_link(prior, stored):
    decoder, channel = Decoder(prior, Profile()), Channel(ChannelSettings(snr_db=0, seed=0))
    wrong = 0
    for number, fact in enumerate(stored[:256]):
        sender = sender_of([fact], prior, str(number))
        listener = Listener(decoder, sender.header, check_bits=6)
        assert converse(sender, channel, listener).verified
        wrong += listener.reception.facts[0].fact != fact
    assert wrong <= 256 / 64


def test_a_name_that_the_receiver_lacks_is_never_verified_as_another(prior):
    facts, relations = [Fact("hub", ("C1", "ahead of the receiver"))], prior.knowledge.relations
    sender = Sender("m", facts, Profile(), {"C1", "ahead of the receiver"}, relations)
    listener = Listener(Decoder(prior, Profile()), sender.header)
    assert not converse(sender, Channel(ChannelSettings(snr_db=0, seed=0)), listener).verified


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"profile": "other"}, "profile"),
        ({"codebook": "morse"}, "morse"),
        ({"codebook": "subspace"}, "not been trained"),
        ({"codebook": "custom"}, "SEMWIRE_CODEBOOK"),
    ],
)
def test_the_wrong_profile_or_codebook_is_named(prior, stored, change, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Listener(Decoder(prior, Profile()), replace(sender_of(stored, prior).header, **change))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"symbols": np.full(4, np.nan)}, "NaN"),
        ({"symbols": np.zeros(3)}, "truncated"),
        ({"symbols": np.zeros(257)}, "256"),
        ({"noise_variance": -1.0}, "variance"),
    ],
)
def test_a_bad_frame_is_named(prior, stored, change, cause):
    with pytest.raises(InvalidInputError, match=cause):
        replace(sender_of(stored[:1], prior).open()[0], **change)


@pytest.mark.parametrize(
    ("streams", "counts"), [([4], [1]), ([0, 0], [1, 1]), ([0], [2**20]), ([0], [])]
)
def test_a_bad_request_is_refused_and_costs_nothing(prior, stored, streams, counts):
    sender = sender_of(stored[:1], prior)
    with pytest.raises(SemwireError):
        sender.answer(Request("m", 1, np.array(streams), np.array(counts)))
    assert sender.channel_uses == 0
