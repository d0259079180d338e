"""What the receiver knows, and the threads that may touch it. The event loop only hands out work.

The prior is not thread-safe, so decoding, completion and updates take turns on one thread. A
reconstruction can run for a minute, so it runs on another. It reads the knowledge base only at its
start, under a lock that updates hold too.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from receiver.worker import Worker
from semwire.api.reconstruction import ReconstructRequest, ReconstructResponse, reconstruct
from semwire.groups.reconstructor import Reconstructor
from semwire.inference.completion import Completer
from semwire.inference.prior import Prior
from semwire.knowledge.replica import Replica, Update
from semwire.link.codebook import CustomCode
from semwire.link.decoder import Decoder
from semwire.link.profile import Profile
from semwire.local import rehearse

Result = TypeVar("Result")

KEPT_PROFILES = 3  # A transmitter may still use an old one just after a new one is published.
RECONSTRUCTIONS_AT_ONCE = 3
QUEUED_UPDATES = 256


class Reasoner:
    """A replica, and all that is built on it."""

    def __init__(self, snapshot: Update, custom: CustomCode | None) -> None:
        self._custom = custom
        self._updating = threading.Lock()
        self._decoders: dict[str, Decoder] = {}  # By profile digest, oldest first.
        self.replica = Replica()
        self.replica.apply(snapshot)
        self.prior = Prior(self.replica.knowledge, self.replica.models.get("prior"))
        self.completer = Completer(self.prior)
        self.reconstructor = self._new_reconstructor()
        self._add_decoder()

    def warm_up(self) -> None:
        """Compile the kernels, so that no caller waits for that."""
        rehearse(self.decoder())
        self.prior.warm_up()
        self.reconstructor.warm_up()

    def decoder(self, profile: str = "") -> Decoder:
        """The decoder for a profile's digest, or else the newest, which will refuse the message."""
        return self._decoders.get(profile) or next(reversed(self._decoders.values()))

    def apply(self, update: Update) -> None:
        with self._updating:
            self.replica.apply(update)
        if "prior" in update.models:
            self.prior.use(update.models["prior"])
        if "groups" in update.models:
            self.reconstructor = self._new_reconstructor()
        if "profile" in update.models:
            self._add_decoder().warm_up()

    def _new_reconstructor(self) -> Reconstructor:
        model = self.replica.models.get("groups")
        return Reconstructor(self.replica.knowledge, model, reading=self._updating)

    def _add_decoder(self) -> Decoder:
        blob = self.replica.models.get("profile")
        profile = Profile.from_bytes(blob) if blob else Profile()
        others = [entry for entry in self._decoders.items() if entry[0] != profile.digest]
        decoder = Decoder(self.prior, profile, self._custom)
        self._decoders = dict([*others, (profile.digest, decoder)][-KEPT_PROFILES:])
        return decoder


class Reasoning:
    """Runs work on the thread that it belongs on."""

    _reasoner: Reasoner

    def __init__(self, custom: CustomCode | None = None) -> None:
        self._custom = custom
        self._prior_thread = Worker("prior")
        self._updates: deque[asyncio.Future[None]] = deque()
        self._group_threads = ThreadPoolExecutor(RECONSTRUCTIONS_AT_ONCE, "groups")

    async def with_prior(self, work: Callable[[Reasoner], Result]) -> Result:
        return await self._prior_thread.submit(partial(work, self._reasoner))

    async def reconstruct(self, request: ReconstructRequest) -> ReconstructResponse:
        """Recover the groups that best explain some pairs."""
        work = self._group_threads.submit(reconstruct, self._reasoner.reconstructor, request)
        return await asyncio.wrap_future(work)

    async def apply(self, update: Update) -> None:
        """See to it that all work with the prior that starts from now on finds the update applied.

        An update goes ahead of the waiting work. Deltas are not waited for one by one, or only one
        would get in between two jobs. If one fails, a later call raises its error.
        """
        if update.reset:  # Nothing is shared with the old reasoner, which serves meanwhile.
            self._updates.clear()
            reasoner = await asyncio.to_thread(Reasoner, update, self._custom)
            await asyncio.to_thread(reasoner.warm_up)
            self._reasoner = reasoner
            return
        job = partial(self._reasoner.apply, update)
        self._updates.append(self._prior_thread.submit(job, urgent=True))
        allowed = 0 if update.models else QUEUED_UPDATES
        while self._updates and (self._updates[0].done() or len(self._updates) > allowed):
            await self._updates.popleft()
