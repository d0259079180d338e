"""A copy of the knowledge base and its models at one version, and the updates that advance it."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from semwire.errors import InvalidInputError
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.digest import Digest
from semwire.knowledge.packed import PackedDelta


class Version(NamedTuple):
    """A place in one log. Its random tag tells it from the same number in a restored or copied log.

    >>> Version.parse("3fa2c1d0.17.9be01c44").number
    17
    """

    log: str
    number: int
    tag: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := re.fullmatch(r"([0-9a-f]+)\.([0-9]{1,18})\.([0-9a-f]+)", text)):
            raise InvalidInputError(f"{text[:60]!r} is not a knowledge base version")
        return cls(parts[1], int(parts[2]), parts[3])

    def covers(self, other: "Version") -> bool:
        """Whether this is `other`, or a later version of the same log."""
        return self == other or (self.log == other.log and self.number > other.number)

    def __str__(self) -> str:
        return f"{self.log}.{self.number}.{self.tag}"


class Update(NamedTuple):
    """All that a replica lacks, to be at `version`."""

    version: Version
    reset: bool  # It starts from nothing, so the replica drops what it had.
    changes: Sequence[bytes]  # Packed deltas, in the order to apply them.
    models: Mapping[str, bytes]  # Those that changed, by kind.


class Replica:
    """It does no I/O and is not thread-safe. A reset replaces `knowledge` with a new object."""

    def __init__(self) -> None:
        self.version: Version | None = None
        self.knowledge = KnowledgeBase()
        self.models: dict[str, bytes] = {}
        self._digest: Digest | None = None

    @property
    def digest(self) -> str:
        """Equal for equal facts, counts, names, role names and aliases."""
        self._digest = self._digest or Digest(self.knowledge)
        return str(self._digest)

    def apply(self, update: Update) -> None:
        """Advance to the update's version. One that holds a damaged change changes nothing."""
        changes = [PackedDelta.from_bytes(change) for change in update.changes]
        if update.reset:
            self.knowledge, self.models, self._digest = KnowledgeBase(), {}, None
        for change in changes:
            change.apply_to(self.knowledge)
        self.models.update(update.models)
        self.version = update.version
