"""Messages: what the transmitter is asked to send, and what the receiver says has arrived."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from semwire.api.facts import Body, FactBody, Identifier, Name, RelationName
from semwire.api.reconstruction import Hyperedge
from semwire.facts import MAX_FACTS_PER_MESSAGE, PAIR, Fact
from semwire.link.events import MAX_STREAM_SYMBOLS

MAX_PAGE_SIZE = 10_000

Status = Literal["verified", "unverified"]


class SendRequest(Body):
    """A message holds either facts or pairs."""

    facts: list[FactBody] = Field(default=[], max_length=MAX_FACTS_PER_MESSAGE)
    pairs: list[tuple[Name, Name]] = Field(default=[], max_length=MAX_FACTS_PER_MESSAGE)
    id: Identifier | None = Field(
        default=None, description="A retry with the same id is delivered once."
    )
    symbols_per_fact: Annotated[int, Field(ge=1, le=MAX_STREAM_SYMBOLS)] | None = Field(
        default=None,
        description="Send one shot at this budget, with no feedback and no check word.",
    )
    codebook: Identifier = "identity"
    fill: bool = Field(
        default=True, description="Have the receiver infer what belongs in the gaps."
    )
    learn: bool = Field(
        default=False,
        description="Add the gapless facts to the knowledge base, once they are verified.",
    )

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if bool(self.facts) == bool(self.pairs):
            raise ValueError("a message holds either `facts` or `pairs`, and at least one")
        if self.learn and self.pairs:
            raise ValueError("pairs cannot be learned: the groups made of them are guesses")
        if self.learn and self.symbols_per_fact:
            raise ValueError("a one-shot message cannot be learned: it is never verified")
        return self

    @property
    def contents(self) -> list[Fact]:
        """What crosses the link, where a pair is a fact of the built-in relation."""
        return [body.fact for body in self.facts] + [Fact(PAIR, pair) for pair in self.pairs]


class SendResponse(Body):
    id: str
    status: Status
    channel_uses: int
    rounds: int
    wire_bytes: int = Field(description="The size of the bursts that carried the waveform.")
    feedback_bytes: int
    embedding_bits: int = Field(description="HISR Eq. 49, at 32 bits a symbol.")
    repeated: bool = Field(description="The message had been delivered before.")


class ArrivedFact(Body):
    relation: str
    entities: list[str | None]
    roles: list[str] = Field(description="The name of each position, where they are known.")
    confidence: float = Field(description="The probability that it was decoded as sent.")
    lost: bool = Field(description="No symbol of it arrived.")
    unknown: list[int] = Field(description="Positions of new names that were not spelled.")
    inferred: list[int] = Field(description="Positions of gaps that the receiver filled in.")
    probability: float | None = Field(default=None, description="That what was filled in is right.")

    @property
    def fact(self) -> Fact:
        """The fact with its gaps filled in."""
        return Fact(self.relation, tuple(self.entities))

    @property
    def decoded(self) -> Fact:
        """The fact as it crossed the link, with nothing inferred."""
        slots = (None if at in self.inferred else name for at, name in enumerate(self.entities))
        return Fact(self.relation, tuple(slots))


class MessageRequest(Body):
    id: Identifier


class Message(Body):
    id: str
    status: Status
    arrival: int = Field(
        default=0, description="Microseconds since 1970, and later than any before it."
    )
    facts: list[ArrivedFact]
    hyperedges: list[Hyperedge] = Field(
        default=[], description="The groups behind a message of pairs."
    )


class WatchRequest(Body):
    after: int | None = None


class FactQuery(Body):
    relation: RelationName | None = None
    entity: Name | None = None
    message_prefix: Identifier | None = None
    verified_only: bool = False
    limit: int = Field(default=100, ge=1, le=MAX_PAGE_SIZE)
    after: Annotated[str, Field(pattern=r"^[0-9]{1,18}\.[0-9]{1,5}$")] | None = None


class ListedFact(ArrivedFact):
    message_id: str
    index: int = Field(description="Its place in the message, counted from 0.")
    status: Status


class FactPage(Body):
    facts: list[ListedFact]
    next: str | None = Field(default=None, description="Pass it as `after`. Null on the last page.")
