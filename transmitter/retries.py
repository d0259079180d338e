"""Answers a retry from memory, so that it costs no channel uses.

This is a saving, not the guarantee. A retry that is not remembered here crosses the link again,
and the receiver's store sees to it that the message is delivered once.
"""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from semwire.api.messages import SendRequest, SendResponse
from semwire.errors import ConflictError

REMEMBERED_MESSAGES = 10_000


class Retries:
    def __init__(self) -> None:
        self._delivered: OrderedDict[str, tuple[bytes, SendResponse]] = OrderedDict()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def once(
        self, message_id: str, request: SendRequest, send: Callable[[], Awaitable[SendResponse]]
    ) -> SendResponse:
        """Send, unless this has been delivered. A message that failed to verify may try again."""
        fingerprint = hashlib.sha256(request.model_dump_json().encode()).digest()
        async with self._turns.setdefault(message_id, asyncio.Lock()):
            if message_id in self._delivered:
                earlier, response = self._delivered[message_id]
                if earlier == fingerprint:
                    return response.model_copy(update={"repeated": True})
                if response.status == "verified":
                    raise ConflictError(f"the id {message_id!r} belongs to another message")
                del self._delivered[message_id]
            response = await send()
            if response.status == "verified" or request.symbols_per_fact:
                self._delivered[message_id] = fingerprint, response
                if len(self._delivered) > REMEMBERED_MESSAGES:
                    self._delivered.popitem(last=False)
            return response
