import numpy as np
import pytest

from semwire.channel.settings import ChannelSettings
from semwire.errors import InvalidInputError
from semwire.facts import Fact
from semwire.local import LocalLink
from semwire.plugins import Plugins

CHANNEL = ChannelSettings(snr_db=10, seed=0)


def test_a_custom_codebook_is_verified_like_any_other(prior, stored, monkeypatch):
    monkeypatch.setenv("SEMWIRE_CODEBOOK", "examples.plugins:SignCodebook")
    code = Plugins().custom_code()
    assert len(np.unique(code.rows(["C1"]))) == 2
    reception = (
        LocalLink(prior, None, CHANNEL, custom=code).send(stored[:20], codebook="custom").reception
    )
    assert reception.verified
    assert [received.fact for received in reception.facts] == stored[:20]


def test_the_paper_as_printed_finds_stored_facts_but_forgets_their_order(
    prior, stored, monkeypatch
):
    monkeypatch.setenv("SEMWIRE_CODEBOOK", "examples.plugins:MeanAndRelu")
    link = LocalLink(prior, None, CHANNEL, custom=Plugins().custom_code())
    reception = link.send([*stored[:20], Fact("hub", ("A1", "C1"))], 200, "custom").reception
    assert [received.fact for received in reception.facts] == [
        *stored[:20],
        Fact("hub", ("C1", "A1")),
    ]
    assert not reception.verified
    with pytest.raises(InvalidInputError, match="one-shot"):
        link.send(stored[:1], codebook="custom")


def test_a_custom_impairment_costs_channel_uses(prior, stored, monkeypatch):
    monkeypatch.setenv("SEMWIRE_IMPAIRMENT", "examples.plugins:AdditiveRayleigh")
    clean, noisy = (
        LocalLink(prior, impairments=i).send(stored) for i in ([], Plugins().impairments())
    )
    assert [received.fact for received in noisy.reception.facts] == stored
    assert noisy.channel_uses > 1.2 * clean.channel_uses


def test_a_class_of_the_wrong_kind_is_named(monkeypatch):
    monkeypatch.setenv("SEMWIRE_CODEBOOK", "examples.plugins:AdditiveRayleigh")
    with pytest.raises(InvalidInputError, match="SEMWIRE_CODEBOOK"):
        Plugins().custom_code()
