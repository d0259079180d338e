"""Answers a retry from memory, so that it costs no channel uses.

This is a saving, not the guarantee. A retry that is not remembered here crosses the link again,
and the receiver's store sees to it that the message is delivered once.
"""

import asyncio
import hashlib
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from weakref import WeakValueDictionary

from semwire.api.messages import SendRequest, SendResponse
from semwire.errors import ConflictError

REMEMBERED_MESSAGES = 10_000
REMEMBERED_SECONDS = 300  # Short, since the receiver does not keep a message for ever.


class _Delivered(NamedTuple):
    fingerprint: bytes
    response: SendResponse
    until: float


class Retries:
    def __init__(self) -> None:
        self._delivered: OrderedDict[str, _Delivered] = OrderedDict()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def once(
        self, message_id: str, request: SendRequest, send: Callable[[], Awaitable[SendResponse]]
    ) -> SendResponse:
        """Send, unless this has been delivered. A message that failed to verify may try again."""
        fingerprint = hashlib.sha256(request.model_dump_json().encode()).digest()
        async with self._turns.setdefault(message_id, asyncio.Lock()):
            self._forget_the_oldest()
            if earlier := self._delivered.get(message_id):
                if earlier.fingerprint == fingerprint:
                    return earlier.response.model_copy(update={"repeated": True})
                if earlier.response.status == "verified":
                    raise ConflictError(f"the id {message_id!r} belongs to another message")
                del self._delivered[message_id]
            response = await send()
            if response.status == "verified" or request.symbols_per_fact:
                until = time.monotonic() + REMEMBERED_SECONDS
                self._delivered[message_id] = _Delivered(fingerprint, response, until)
            return response

    def _forget_the_oldest(self) -> None:
        while self._delivered and (
            len(self._delivered) > REMEMBERED_MESSAGES
            or next(iter(self._delivered.values())).until < time.monotonic()
        ):
            self._delivered.popitem(last=False)
