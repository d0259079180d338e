"""The baselines against textbook results, so that the link is not measured against a straw man."""

from importlib.util import find_spec

import numpy as np
import pytest
from scipy.stats import norm

from semwire.bench.baselines import bit_pipe
from semwire.bench.baselines.bit_pipe import BitPipe
from semwire.bench.baselines.bits import Packing, capacity, code_lengths, spelling_bits
from semwire.bench.baselines.codes import Code, Modem
from semwire.bench.estimates import mean, rate
from semwire.channel.blocks import carry_blocks
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase

needs_sionna = pytest.mark.skipif(not find_spec("sionna"), reason="needs the bench extra (Sionna)")
AT_10_DB = ChannelSettings(snr_db=10, seed=0)


def test_intervals_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    rates = [rate(int(successes), 50) for successes in rng.binomial(50, 0.3, 300)]
    means = [mean(samples) for samples in rng.normal(0.3, 1, (300, 4))]
    for estimates in (rates, means):
        assert np.mean([e.low <= 0.3 <= e.high for e in estimates]) == pytest.approx(0.95, abs=0.03)


def test_the_fading_capacity_is_the_mean_over_the_channels_own_gains():
    settings = ChannelSettings(snr_db=3, fading="rayleigh", loss=0.2, seed=0)
    _, gains, variances = carry_blocks(Channel(settings), np.ones((2000, 256)))
    assert capacity(settings) == pytest.approx(
        np.log2(1 + gains**2 / variances).mean() / 2, rel=0.03
    )


def test_packing_counts_the_relation_and_each_roles_own_names():
    facts = [Fact("r", (f"a{at}", f"b{at % 2}")) for at in range(8)] + [Fact("s", ("a0",))]
    assert [Packing(facts).bits(fact) for fact in (facts[0], facts[-1])] == [5, 1]
    assert spelling_bits([Fact("r", ("é", "a")), Fact("r", ("é", "a"))], known={"a"}) == 24


def test_code_lengths_meet_krafts_equality():
    prior = Prior(KnowledgeBase.of([Fact("r", ("a", "b")), Fact("s", ("c",))]))
    every_fact = [Fact("r", (x, y)) for x in "abc" for y in "abc"] + [
        Fact("s", (x,)) for x in "abc"
    ]
    assert (2 ** -code_lengths(prior, every_fact)).sum() == pytest.approx(1, abs=1e-4)


@needs_sionna
@pytest.mark.parametrize(
    ("order", "snr_db", "bit_error_rate"),
    [(1, 0, norm.sf(1)), (2, 10, 0.75 * norm.sf(2**0.5))],  # QPSK and Gray-mapped 16-QAM
)
def test_the_modem_has_unit_power_and_the_textbook_bit_error_rate(order, snr_db, bit_error_rate):
    modem = Modem(Code("polar", 40, 64, order))
    symbols = modem.modulate(modem.draw(500, seed=0)).numpy()
    clean, noisy = (
        modem.demodulate(carry_blocks(Channel(ChannelSettings(snr_db=snr, seed=0)), symbols)) > 0
        for snr in (None, snr_db)
    )
    assert np.mean(symbols**2) == pytest.approx(1, abs=0.02)
    assert (clean != noisy).float().mean() == pytest.approx(bit_error_rate, rel=0.06)


@needs_sionna
def test_ldpc_repeats_below_its_lowest_rate_and_fails_above_capacity():
    settings = ChannelSettings(snr_db=-10, seed=0)
    limit = round(64 / capacity(settings))
    assert Modem(Code("ldpc", 64, 3 * limit, 1)).successes(settings, 20) >= 19
    assert Modem(Code("ldpc", 64, limit // 2, 1)).successes(settings, 20) <= 1


@needs_sionna
def test_the_search_comes_as_low_as_a_full_grid_and_combining_goes_lower():
    pipe = BitPipe(blocks=300, seed=0)
    grid = [Code("polar", 36, uses, order) for order in (2, 3) for uses in range(28, 37, 2)]
    best = min(300 * code.uses / Modem(code).successes(AT_10_DB, 300) for code in grid)
    found = pipe.polar([36], AT_10_DB).value
    assert found == pytest.approx(best, rel=0.05)
    assert 36 / capacity(AT_10_DB) < pipe.polar_combined([36], AT_10_DB).value < found


@needs_sionna
def test_the_cache_answers_only_for_the_same_seed(tmp_path, monkeypatch):
    cache = tmp_path / "baselines.json"
    measured = BitPipe(20, 0, cache).polar([12], AT_10_DB)
    monkeypatch.setattr(bit_pipe, "Modem", None)
    assert BitPipe(20, 0, cache).polar([12], AT_10_DB) == measured
    with pytest.raises(TypeError):
        BitPipe(20, 1, cache).polar([12], AT_10_DB)
