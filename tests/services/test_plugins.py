import pytest

from semwire.channel.settings import ChannelSettings
from semwire.client import Client
from semwire.errors import InvalidInputError


def test_a_codebook_and_an_impairment_from_settings_take_part(spare_stack, client, flights):
    with Client(settings=spare_stack.settings) as plugged:
        plugged.set_channel(ChannelSettings(seed=0))
        sent = plugged.send(flights[:8], codebook="custom")
        assert sent.status == "verified"
        assert [got.fact for got in plugged.message(sent.id).facts] == flights[:8]

        client.send(flights[:1])  # So that both transmitters have measured their channel.
        noisy, clean = (each.send(flights[:32]).channel_uses for each in (plugged, client))
        assert noisy > clean  # Neither channel's settings have any noise.


@pytest.mark.parametrize(
    ("codebook", "cause"),
    [("custom", "SEMWIRE_CODEBOOK"), ("examples.plugins:SignCodebook", "there is no codebook")],
)
def test_a_request_cannot_load_a_codebook(client, flights, codebook, cause):
    with pytest.raises(InvalidInputError, match=cause):
        client.send(flights[:1], codebook=codebook)
