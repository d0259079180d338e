"""The kinds of work in a load test. Each makes its calls, and counts the wrong facts in return."""

import secrets
from collections.abc import Sequence
from itertools import combinations, product
from random import Random

import numpy as np

from semwire.api.completion import CompleteRequest, CompleteResponse, Query
from semwire.api.facts import FactBody
from semwire.api.knowledge import DeltaRequest, DeltaResponse
from semwire.api.messages import Message, MessageRequest, SendRequest, SendResponse
from semwire.api.reconstruction import ReconstructRequest, ReconstructResponse
from semwire.errors import InvalidInputError, SemwireError
from semwire.facts import Fact
from semwire.knowledge.base import KnowledgeBase
from semwire.load.callers import Caller

SCRATCH_RELATION = "semwire:load"

_SAMPLE_SIZE = 20_000
_SCRATCH_NAMES = [f"{SCRATCH_RELATION}:{letter}" for letter in "abcdefgh"]
_SCRATCH_FACTS = [
    FactBody(relation=SCRATCH_RELATION, entities=list(names))
    for names in product(_SCRATCH_NAMES, repeat=2)
]


class Jobs:
    """Draws `batch` of the stored `facts` for each call. No job changes those facts."""

    def __init__(self, facts: Sequence[Fact], batch: int, rng: Random) -> None:
        self._facts, self._batch, self._rng = facts, batch, rng
        self._wrote = False

    async def send(self, caller: Caller) -> int:
        """Send a message and read it back. Wrong is a verified fact that was not the one sent."""
        facts = self._draw()
        request = SendRequest(
            facts=list(map(FactBody.of, facts)), id=f"load-{secrets.token_hex(8)}"
        )
        sent = await caller.call("transmitter", "Send", request, SendResponse)
        message = await caller.call("receiver", "GetMessage", MessageRequest(id=sent.id), Message)
        if message.status != "verified":
            raise SemwireError("a message ended unverified")
        arrived = [fact.fact for fact in message.facts]
        return len(facts) - sum(got == fact for got, fact in zip(arrived, facts, strict=False))

    async def complete(self, caller: Caller) -> int:
        """Blank a slot of a stored fact. Wrong is a best answer that is no stored match."""
        relation, entities = self._rng.choice(self._facts)
        gap = self._rng.randrange(len(entities))
        query = Query(relation=relation, entities=[*entities[:gap], None, *entities[gap + 1 :]])
        request = CompleteRequest(queries=[query])
        answer = await caller.call("receiver", "Complete", request, CompleteResponse)
        for best in answer.results[0].candidates[:1]:
            blanked = [*best.entities[:gap], None, *best.entities[gap + 1 :]]
            return int(not best.known or (best.relation, blanked) != (relation, query.entities))
        return 1

    async def reconstruct(self, caller: Caller) -> int:
        """Ask for the groups behind some facts' pairs. Wrong is a group with a stranger in it."""
        groups = [sorted(set(filter(None, fact.entities))) for fact in self._draw()]
        pairs = sorted({pair for group in groups for pair in combinations(group, 2)})
        request = ReconstructRequest(pairs=list(pairs))
        answer = await caller.call("receiver", "Reconstruct", request, ReconstructResponse)
        names = {name for pair in pairs for name in pair}
        return sum(not names.issuperset(group.entities) for group in answer.hyperedges)

    async def delta(self, caller: Caller) -> int:
        """Add and remove facts of a scratch relation, which holds none of the user's names."""
        self._wrote = True
        add, remove = (self._rng.choices(_SCRATCH_FACTS, k=self._batch) for _ in range(2))
        request = DeltaRequest(add=add, remove=remove)
        await caller.call("kb_sync", "ApplyDelta", request, DeltaResponse)
        return 0

    async def tidy_up(self, caller: Caller) -> None:
        """Remove the scratch facts."""
        if self._wrote:
            request = DeltaRequest(remove=_SCRATCH_FACTS)
            await caller.call("kb_sync", "ApplyDelta", request, DeltaResponse)

    def _draw(self) -> list[Fact]:
        return self._rng.choices(self._facts, k=self._batch)


def sample_of(knowledge: KnowledgeBase, rng: Random) -> list[Fact]:
    """Some stored facts to make calls of."""
    rows = np.flatnonzero(knowledge.table.counts).tolist()
    facts = map(knowledge.fact, rng.sample(rows, min(len(rows), _SAMPLE_SIZE)))
    if sample := [fact for fact in facts if fact.relation != SCRATCH_RELATION]:
        return sample
    raise InvalidInputError("the knowledge base holds no facts to make calls of")
