"""The simulated channel, between the transmitter's socket and the receiver's."""

from collections.abc import AsyncIterator
from dataclasses import asdict

from semwire.api.bursts import pack_round, unpack_burst
from semwire.api.channel import ChannelStats
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.errors import InvalidInputError
from semwire.plugins import Plugins
from semwire.serving.peer import Peer
from semwire.serving.service import Service
from semwire.serving.settings import Settings, read_settings
from semwire.v1.link_pb2 import Burst, Feedback


class ProxySettings(Settings):
    channel: ChannelSettings = ChannelSettings()  # To start with, as JSON.


class ChannelProxy:
    def __init__(self, channel: Channel, receiver: Peer) -> None:
        self._channel, self._receiver = channel, receiver

    async def set_channel(self, settings: ChannelSettings) -> ChannelSettings:
        """Replace the channel's settings. Messages under way meet the new ones at once."""
        self._channel.tune(settings)
        return self._channel.settings

    async def get_channel(self) -> ChannelSettings:
        """The settings in force."""
        return self._channel.settings

    async def get_stats(self) -> ChannelStats:
        """Totals since the proxy started, dropped frames included."""
        return ChannelStats(**asdict(self._channel.stats))

    async def carry(self, bursts: AsyncIterator[Burst]) -> AsyncIterator[Feedback]:
        """Impair one message's bursts on their way forward. Its feedback returns untouched."""
        async with self._receiver.exchange("Receive") as onward:
            async for burst in bursts:
                survivors = self._channel.carry(unpack_burst(burst))
                for impaired in pack_round(survivors, burst.handling):
                    await onward.write(impaired)
                if burst.HasField("ends_round"):
                    feedback: Feedback = await onward.read()
                    yield feedback
                    if feedback.HasField("finished"):
                        return
            raise InvalidInputError("the stream ended before its message was finished")


def build(settings: ProxySettings) -> Service:
    receiver = Peer("receiver", settings)
    proxy = ChannelProxy(Channel(settings.channel, read_settings(Plugins).impairments()), receiver)
    service = Service("channel_proxy", settings, lifespan=lambda: receiver)
    service.operation("SetChannel", "PUT /v1/channel", proxy.set_channel)
    service.operation("GetChannel", "GET /v1/channel", proxy.get_channel)
    service.operation("GetStats", "GET /v1/stats", proxy.get_stats)
    service.stream("Carry", proxy.carry)
    return service
