"""Any number of facts, sent as numbered messages, so that an interruption loses no work."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field

from semwire.api.messages import Status
from semwire.errors import ConflictError, NotFoundError
from semwire.facts import Fact

if TYPE_CHECKING:
    from semwire.client import Client


class TransferReport(BaseModel):
    """Counts are of facts."""

    id: str = Field(description="Its messages are named `id:1`, `id:2` and so on.")
    status: Status = "unverified"
    facts: int
    already_delivered: int = 0
    sent: int = 0
    verified: int = 0
    channel_uses: int = 0
    wire_bytes: int = 0


class Transfer:
    """The receiver's store is the only record of progress, so the sender keeps no state.

    Without a `name`, a transfer is named after its facts and options: run again, it resumes.
    """

    def __init__(
        self,
        client: "Client",
        facts: Sequence[Fact],
        *,
        name: str | None = None,
        message_size: int = 256,
        fill: bool = False,
        learn: bool = False,
        symbols_per_fact: int | None = None,
    ) -> None:
        self._client, self._facts, self._message_size = client, facts, message_size
        self._fill, self._learn, self._symbols_per_fact = fill, learn, symbols_per_fact
        contents = json.dumps([facts, message_size, fill, learn, symbols_per_fact])
        self.name = name or hashlib.sha256(contents.encode()).hexdigest()[:16]

    def run(self, on_progress: Callable[[int], None] = lambda facts: None) -> TransferReport:
        """Send what has not arrived. It stops at a message that should verify and does not."""
        report = TransferReport(id=self.name, facts=len(self._facts))
        for number, start in enumerate(range(0, len(self._facts), self._message_size), 1):
            message_id = f"{self.name}:{number}"
            facts = self._facts[start : start + self._message_size]
            if self._has_arrived(message_id, facts):
                report.already_delivered += len(facts)
                report.verified += len(facts)
            elif not self._send(message_id, facts, report) and self._symbols_per_fact is None:
                break
            on_progress(start + len(facts))
        report.status = "verified" if report.verified == report.facts else "unverified"
        return report

    def _has_arrived(self, message_id: str, facts: Sequence[Fact]) -> bool:
        try:
            message = self._client.message(message_id)
        except NotFoundError:
            return False
        if message.status != "verified":
            return False
        if [arrived.decoded for arrived in message.facts] != list(facts):
            raise ConflictError(f"other facts were sent as {self.name!r}: choose another id")
        return True

    def _send(self, message_id: str, facts: Sequence[Fact], report: TransferReport) -> bool:
        sent = self._client.send(
            facts,
            id=message_id,
            fill=self._fill,
            learn=self._learn,
            symbols_per_fact=self._symbols_per_fact,
        )
        report.sent += len(facts)
        report.channel_uses += sent.channel_uses
        report.wire_bytes += sent.wire_bytes
        if sent.status == "verified":
            report.verified += len(facts)
        return sent.status == "verified"
