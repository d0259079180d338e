"""What the receiver knows, and the two threads that may touch it.

The prior is not thread-safe, so decoding and completion take turns on one thread. Reconstruction
can run for a minute, so it has a thread of its own. An update to the knowledge base holds both,
and so never meets a read. The event loop only hands out work.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from semwire.groups.reconstructor import Reconstructor
from semwire.inference.completion import Completer
from semwire.inference.prior import Prior
from semwire.knowledge.replica import Replica, Update
from semwire.link.decoder import Decoder
from semwire.link.profile import Profile
from semwire.local import rehearse

Result = TypeVar("Result")

KEPT_PROFILES = 3  # A transmitter may still use the last one when a new one is published.


class Reasoner:
    """A replica, and all that is built on it."""

    def __init__(self, snapshot: Update) -> None:
        self.replica = Replica()
        self.replica.apply(snapshot)
        knowledge, models = self.replica.knowledge, self.replica.models
        self.prior = Prior(knowledge, models.get("prior"))
        self.completer = Completer(self.prior)
        self.reconstructor = Reconstructor(knowledge, models.get("groups"))
        self._decoders: dict[str, Decoder] = {}
        self._add_decoder(models.get("profile"))

    def warm_up(self) -> None:
        """Compile the kernels, so that no caller waits for that."""
        rehearse(self.decoder())
        self.prior.warm_up()
        self.reconstructor.warm_up()

    def decoder(self, profile: str = "") -> Decoder:
        """The decoder for a profile's digest, or else the newest, which will refuse the message."""
        return self._decoders.get(profile) or next(reversed(self._decoders.values()))

    def apply(self, update: Update) -> None:
        self.replica.apply(update)
        if "prior" in update.models:
            self.prior.use(update.models["prior"])
        if "groups" in update.models:
            self.reconstructor = Reconstructor(self.replica.knowledge, update.models["groups"])
        if "profile" in update.models:
            self._add_decoder(update.models["profile"])
            self.decoder().warm_up()

    def _add_decoder(self, blob: bytes | None) -> None:
        profile = Profile.from_bytes(blob) if blob else Profile()
        self._decoders.pop(profile.digest, None)
        self._decoders[profile.digest] = Decoder(self.prior, profile)
        self._decoders = dict(list(self._decoders.items())[-KEPT_PROFILES:])


class Reasoning:
    """Runs work on the thread that it belongs on."""

    _reasoner: Reasoner

    def __init__(self) -> None:
        self._prior_thread = ThreadPoolExecutor(1, "prior")
        self._groups_thread = ThreadPoolExecutor(1, "groups")

    async def with_prior(self, work: Callable[[Reasoner], Result]) -> Result:
        return await asyncio.wrap_future(self._prior_thread.submit(work, self._reasoner))

    async def with_groups(self, work: Callable[[Reasoner], Result]) -> Result:
        return await asyncio.wrap_future(self._groups_thread.submit(work, self._reasoner))

    async def apply(self, update: Update) -> None:
        if update.reset:  # Nothing is shared with the old reasoner, which serves meanwhile.
            reasoner = await asyncio.to_thread(Reasoner, update)
            await asyncio.to_thread(reasoner.warm_up)
            self._reasoner = reasoner
        else:
            await self.with_groups(
                lambda reasoner: self._prior_thread.submit(reasoner.apply, update).result()
            )
