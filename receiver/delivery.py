"""One message's arrival: bursts in and feedback out, until it is decoded, stored and learned."""

import time
from collections.abc import AsyncIterator, Mapping
from functools import partial

from receiver.inbox import Inbox
from receiver.reasoning import Reasoner, Reasoning
from semwire.api.bursts import pack_feedback, unpack_burst, unpack_header
from semwire.api.facts import FactBody
from semwire.api.knowledge import DeltaRequest, DeltaResponse
from semwire.api.messages import ArrivedFact, Message, MessageRequest
from semwire.api.reconstruction import request_for
from semwire.errors import InvalidInputError, UnavailableError
from semwire.facts import PAIR, Relation
from semwire.link.events import Feedback, Finished, Forward, Frame, Header, RoundEnd
from semwire.link.listener import Listener
from semwire.link.reception import ReceivedFact, Reception
from semwire.serving.peer import Peer
from semwire.sync.follower import Follower
from semwire.v1 import link_pb2 as wire

CATCH_UP_SECONDS = 5
SLICE_SECONDS = 0.05
LEARN_SECONDS = 30
RECONSTRUCT_SECONDS = 30


class Delivery:
    def __init__(
        self, reasoning: Reasoning, inbox: Inbox, follower: Follower, kb_sync: Peer
    ) -> None:
        self._reasoning, self._inbox = reasoning, inbox
        self._follower, self._kb_sync = follower, kb_sync

    async def receive(self, bursts: AsyncIterator[wire.Burst]) -> AsyncIterator[wire.Feedback]:
        """Answer the end of each round. The last answer comes only once the message is stored."""
        listener = None
        async for burst in bursts:
            listener = listener or await self._listener_for(unpack_header(burst))
            feedback = await self._hear(listener, unpack_burst(burst))
            if isinstance(feedback, Finished):
                is_new = await self._deliver(
                    feedback.message_id, listener.reception, burst.handling
                )
                yield pack_feedback(feedback, repeated=not is_new)
                return
            if feedback is not None:
                yield pack_feedback(feedback)
        raise InvalidInputError("the stream ended before its message was finished")

    async def _listener_for(self, header: Header) -> Listener:
        """Wait for the names and the profile that the message needs. It then keeps its decoder."""
        MessageRequest(id=header.message_id)  # An id that could not be asked for is refused now.
        needed = header.kb_version
        if needed and not await self._follower.reached(needed, CATCH_UP_SECONDS):
            raise UnavailableError(
                f"the receiver is behind the transmitter: it has version {self._follower.version} "
                f"of the knowledge base, and the message needs {needed}"
            )
        return await self._reasoning.with_prior(
            lambda reasoner: Listener(reasoner.decoder(header.profile), header)
        )

    async def _hear(self, listener: Listener, events: list[Forward]) -> Feedback | None:
        """Take in frames, and decode at the round's end: in slices, so that other work gets in."""
        feedback = None
        for event in events:
            if isinstance(event, Frame):
                listener.hear(event)
            else:
                while feedback is None:
                    feedback = await self._reasoning.with_prior(partial(_decode, listener, event))
        return feedback

    async def _deliver(
        self, message_id: str, reception: Reception, handling: wire.Handling
    ) -> bool:
        message = Message(
            id=message_id,
            status="verified" if reception.verified else "unverified",
            facts=await self._reasoning.with_prior(partial(_account, reception, handling.fill)),
        )
        if _holds_pairs(reception):
            request = request_for(reception).model_copy(update={"seconds": RECONSTRUCT_SECONDS})
            message.hyperedges = (await self._reasoning.reconstruct(request)).hyperedges
        is_new = await self._inbox.put(message)
        if handling.learn and reception.verified:
            await self._learn(message_id, reception)
        return is_new

    async def _learn(self, message_id: str, reception: Reception) -> None:
        """Add the facts that crossed the link whole. A retry of the message adds nothing more."""
        facts = [received.fact for received in reception.facts]
        whole = [FactBody.of(fact) for fact in facts if not fact.gaps and fact.relation != PAIR]
        if whole:
            delta = DeltaRequest(add=whole, id=f"message:{message_id}")
            added = await self._kb_sync.call("ApplyDelta", delta, DeltaResponse, LEARN_SECONDS)
            await self._follower.reached(added.version, CATCH_UP_SECONDS)


def _decode(listener: Listener, marker: RoundEnd, _: Reasoner) -> Feedback | None:
    until = time.monotonic() + SLICE_SECONDS
    while (feedback := listener.work_on(marker)) is None and time.monotonic() < until:
        pass
    return feedback


def _account(reception: Reception, fill: bool, reasoner: Reasoner) -> list[ArrivedFact]:
    shown = reception.filled(reasoner.completer) if fill else reception
    return [_arrived(received, reasoner.replica.knowledge.roles) for received in shown.facts]


def _arrived(received: ReceivedFact, roles: Mapping[Relation, tuple[str, ...]]) -> ArrivedFact:
    return ArrivedFact(
        relation=received.fact.relation,
        entities=list(received.fact.entities),
        roles=list(roles.get(received.fact.signature, ())),
        confidence=received.confidence,
        lost=received.lost,
        unknown=list(received.unknown),
        inferred=list(received.inferred),
        probability=received.probability,
    )


def _holds_pairs(reception: Reception) -> bool:
    """No header says what a message holds, so this goes by most of what was decoded."""
    relations = [received.fact.relation for received in reception.facts if not received.lost]
    return 2 * relations.count(PAIR) > len(relations)
