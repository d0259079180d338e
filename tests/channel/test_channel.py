"""The channel against textbook results."""

import math
from itertools import groupby

import numpy as np
import pytest

from semwire.channel.channel import Channel
from semwire.channel.quantizer import Quantizer
from semwire.channel.settings import ChannelSettings
from semwire.link.events import Frame, Header, RoundEnd

HEADER = Header("m", 1, "profile")


def frames_of(symbols, size=250):
    rows = np.reshape(symbols, (-1, size))
    return [Frame(HEADER, np.zeros(size, int), np.arange(size), row) for row in rows]


def through(symbols, size=250, **settings):
    return Channel(ChannelSettings(**{"seed": 1} | settings)).carry(frames_of(symbols, size))


def joined(frames, field="symbols"):
    return np.concatenate([getattr(frame, field) for frame in frames])


@pytest.mark.parametrize("snr_db", [-3, 0, 6])
@pytest.mark.parametrize("fading", ["none", "rayleigh"])
def test_bpsk_errs_as_often_as_the_textbook_says(snr_db, fading):
    bits = np.random.default_rng(0).choice([-1.0, 1.0], 200_000)
    errors = np.mean(np.sign(joined(through(bits, snr_db=snr_db, fading=fading))) != bits)
    eb_n0 = 10 ** (snr_db / 10) / 2
    expected = {
        "none": math.erfc(eb_n0**0.5) / 2,
        "rayleigh": (1 - (eb_n0 / (1 + eb_n0)) ** 0.5) / 2,
    }
    assert errors == pytest.approx(expected[fading], rel=0.04)


def test_noise_does_not_scale_with_the_signal():
    heard = joined(through(np.full(50_000, 30.0), snr_db=10))
    assert heard.var() == pytest.approx(0.1, rel=0.03)


def test_a_fade_lasts_its_coherence_across_frames():
    gains = joined(through(np.ones(700), size=7, fading="rayleigh", coherence=5), "gains")
    assert {len(list(run)) for _, run in groupby(gains)} == {10}


@pytest.mark.parametrize(("bits", "distortion"), [(1, 0.3634), (2, 0.1175), (4, 0.009497)])
def test_the_quantizer_keeps_power_and_matches_the_table_of_max_1960(bits, distortion):
    signal = np.random.default_rng(0).normal(size=200_000)
    heard = joined(through(signal, quantize_bits=bits))
    assert len(set(heard)) == 2**bits
    assert np.mean(heard**2) == pytest.approx(1, abs=0.01)
    assert np.mean(heard * signal) == pytest.approx(Quantizer(bits).gain, abs=0.01)
    assert 1 - Quantizer(bits).gain ** 2 == pytest.approx(distortion, rel=0.01)


@pytest.mark.parametrize(("burst_length", "mean_run"), [(None, 1 / 0.7), (6, 6)])
def test_loss_has_its_rate_and_its_bursts(burst_length, mean_run):
    arrived = joined(through(np.arange(12_000.0), size=1, loss=0.3, burst_length=burst_length))
    runs = np.diff(arrived) - 1
    assert len(arrived) / 12_000 == pytest.approx(0.7, abs=0.03)
    assert runs[runs > 0].mean() == pytest.approx(mean_run, rel=0.1)


def test_markers_pass_and_dropped_frames_are_counted():
    channel, marker = Channel(ChannelSettings(loss=1)), RoundEnd(HEADER, 1)
    assert channel.carry([*frames_of(np.full(500, 2.0)), marker]) == [marker]
    assert vars(channel.stats) == {"symbols": 500, "energy": 2000, "frames": 2, "dropped": 2}


def test_a_seed_repeats_a_run():
    first, again, other = (joined(through(np.ones(500), snr_db=0, seed=s)) for s in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).all()
