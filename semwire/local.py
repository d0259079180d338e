"""The whole link in one process, with no servers: for notebooks, sweeps and tests."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from semwire.channel.channel import Channel
from semwire.channel.impairment import Impairment
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.inference.prediction import Predictor
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.replica import Replica
from semwire.link.codebook import CustomCode
from semwire.link.decoder import Decoder
from semwire.link.events import Feedback, Finished, Forward, Frame
from semwire.link.listener import Listener
from semwire.link.profile import Profile
from semwire.link.reception import Reception
from semwire.link.sender import Sender


class Transfer(NamedTuple):
    reception: Reception
    channel_uses: int
    rounds: int


class LocalLink:
    """A transmitter, a channel and a receiver that share one knowledge base."""

    def __init__(
        self,
        prior: Predictor,
        profile: Profile | None = None,
        channel: ChannelSettings | None = None,
        impairments: Sequence[Impairment] = (),
        custom: CustomCode | None = None,
    ) -> None:
        self.decoder = Decoder(prior, profile or Profile(), custom)
        self._custom = custom
        self.channel = Channel(channel or ChannelSettings(), impairments)
        self._messages = 0
        self._opening: int | None = None

    @classmethod
    def knowing(cls, facts: Iterable[Fact], **channel: Any) -> Self:
        """A link whose receiver knows these facts, with no training. Keywords set the channel."""
        return cls(Prior(KnowledgeBase.of(facts)), channel=ChannelSettings(**channel))

    @classmethod
    def fitted(cls, replica: Replica, **channel: Any) -> Self:
        """A link with the facts and the models of a fitted home's `log.replica()`."""
        prior = Prior(replica.knowledge, replica.models["prior"])
        return cls(prior, Profile.from_bytes(replica.models["profile"]), ChannelSettings(**channel))

    def send(
        self, facts: Sequence[Fact], symbols_per_fact: int | None = None, codebook: str = "identity"
    ) -> Transfer:
        """Send one message: rateless and verified, or in one shot at a fixed budget."""
        self._messages += 1
        knowledge = self.decoder.prior.knowledge
        sender = Sender(
            str(self._messages),
            facts,
            self.decoder.profile,
            knowledge.entities,
            knowledge.relations,
            codebook=codebook,
            custom=self._custom,
            symbols_per_fact=symbols_per_fact,
            opening=self._opening,
        )
        listener = Listener(self.decoder, sender.header)
        self._opening = converse(sender, self.channel, listener).opening
        return Transfer(listener.reception, sender.channel_uses, sender.rounds)


def converse(sender: Sender, channel: Channel, listener: Listener) -> Finished:
    """Carry rounds one way and feedback the other until the message is over."""
    feedback = _deliver(channel.carry(sender.open()), listener)
    while not isinstance(feedback, Finished):
        feedback = _deliver(channel.carry(sender.answer(feedback)), listener)
    return feedback


def rehearse(decoder: Decoder) -> None:
    """Compile the link's kernels and cache the likeliest prefixes, ahead of the first message."""
    for budget in (None, 1):
        facts = [Fact("rehearsal", (None,))]
        sender = Sender("", facts, decoder.profile, (), (), symbols_per_fact=budget)
        converse(
            sender, Channel(ChannelSettings(snr_db=10, seed=0)), Listener(decoder, sender.header)
        )
    decoder.warm_up()


def _deliver(events: list[Forward], listener: Listener) -> Feedback:
    for event in events:
        if not isinstance(event, Frame):
            return listener.end_round(event)
        listener.hear(event)
    raise AssertionError("a round always ends with its marker")
