"""One message's trip: a `Sender`'s rounds out through the proxy, until the receiver is done."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from semwire.api.bursts import pack_round, unpack_feedback
from semwire.api.messages import SendResponse
from semwire.link.events import Finished, Forward
from semwire.link.sender import Sender
from semwire.serving.peer import Peer
from semwire.v1.link_pb2 import Feedback, Handling

MESSAGE_SECONDS = 600
BITS_PER_SYMBOL = 32  # The q of HISR Eq. 49: symbols are float32.

_INLINE_FACTS = 256  # A round of fewer facts is encoded in less time than a thread would add.


class Outcome(NamedTuple):
    response: SendResponse
    opening: int  # The receiver's advice for the next message.


async def transmit(sender: Sender, handling: Handling, proxy: Peer) -> Outcome:
    message_id = sender.header.message_id
    next_round: Callable[[], list[Forward]] = sender.open
    is_small = sender.header.fact_count <= _INLINE_FACTS
    wire_bytes = feedback_bytes = 0
    async with proxy.exchange("Carry", MESSAGE_SECONDS) as link:
        while True:
            events = next_round() if is_small else await asyncio.to_thread(next_round)
            for burst in pack_round(events, handling):
                wire_bytes += burst.ByteSize()
                await link.write(burst)
            answer: Feedback = await link.read()
            feedback_bytes += answer.ByteSize()
            feedback = unpack_feedback(answer, message_id)
            if isinstance(feedback, Finished):
                break
            next_round = partial(sender.answer, feedback)
    response = SendResponse(
        id=message_id,
        status="verified" if feedback.verified else "unverified",
        channel_uses=sender.channel_uses,
        rounds=sender.rounds,
        wire_bytes=wire_bytes,
        feedback_bytes=feedback_bytes,
        embedding_bits=sender.embedding_bits(BITS_PER_SYMBOL),
        repeated=answer.finished.repeated,
    )
    return Outcome(response, feedback.opening)
