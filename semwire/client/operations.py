"""The client's operations, each written once for both the blocking and the asyncio client.

A method here only says which call to make. `remote` turns it into a method that makes the call,
and returns the answer on a `Client` and an awaitable of it on an `AsyncClient`.
"""

from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, overload

from pydantic import BaseModel, ValidationError

from semwire.api.channel import ChannelStats
from semwire.api.completion import CompleteRequest, CompleteResponse, Query
from semwire.api.extraction import ExtractRequest, ExtractResponse
from semwire.api.knowledge import DeltaRequest, DeltaResponse, KnowledgeStatus
from semwire.api.messages import (
    FactPage,
    FactQuery,
    Message,
    MessageRequest,
    SendRequest,
    SendResponse,
)
from semwire.api.reconstruction import ReconstructRequest, ReconstructResponse
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.serving.contract import ServiceName
from semwire.serving.failures import explained
from semwire.serving.protobuf import Model

if TYPE_CHECKING:
    from semwire.client.clients import AsyncClient, Client

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Call(Generic[Model]):
    service: ServiceName
    rpc: str
    request: BaseModel | None
    answer: type[Model]


class remote(Generic[Arguments, Model]):  # noqa: N801 - a decorator, like `property`
    def __init__(self, describe: Callable[Concatenate[Any, Arguments], Call[Model]]) -> None:
        @wraps(describe)
        def method(client: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            try:
                call = describe(client, *args, **kwargs)
            except ValidationError as error:  # As the service would have refused it.
                raise explained(error) from None
            return client.call(call.service, call.rpc, call.request, call.answer)

        self._method = method

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Model]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Model]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._method.__get__(client, owner)


class Operations:
    @remote
    def send(
        self,
        facts: Iterable[Fact],
        *,
        id: str | None = None,
        symbols_per_fact: int | None = None,
        codebook: str = "identity",
        fill: bool = True,
        learn: bool = False,
    ) -> Call[SendResponse]:
        """Send one message, and return once the receiver has stored it."""
        request = SendRequest(
            facts=_bodies(facts),
            id=id,
            symbols_per_fact=symbols_per_fact,
            codebook=codebook,
            fill=fill,
            learn=learn,
        )
        return Call("transmitter", "Send", request, SendResponse)

    @remote
    def send_pairs(
        self,
        pairs: Iterable[tuple[str, str]],
        *,
        id: str | None = None,
        symbols_per_fact: int | None = None,
    ) -> Call[SendResponse]:
        """Send pairs. The received message holds the groups behind them as `hyperedges`."""
        request = SendRequest(pairs=list(pairs), id=id, symbols_per_fact=symbols_per_fact)
        return Call("transmitter", "Send", request, SendResponse)

    @remote
    def extract(self, text: str, *, pairs: bool = False) -> Call[ExtractResponse]:
        """Make facts, or pairs, of the known names in a text. Nothing is sent."""
        request = ExtractRequest(text=text, pairs=pairs)
        return Call("transmitter", "Extract", request, ExtractResponse)

    @remote
    def message(self, id: str) -> Call[Message]:
        """The receiver's account of a message."""
        return Call("receiver", "GetMessage", MessageRequest(id=id), Message)

    @remote
    def list_facts(self, query: FactQuery) -> Call[FactPage]:
        """One page of received facts. `received` turns the pages for you."""
        return Call("receiver", "ListFacts", query, FactPage)

    @remote
    def complete(
        self, queries: Iterable[Fact | Query], *, top_k: int = 10, explain: bool = False
    ) -> Call[CompleteResponse]:
        """Offer the most probable ways to fill each query's gaps."""
        request = CompleteRequest(queries=_bodies(queries), top_k=top_k, explain=explain)
        return Call("receiver", "Complete", request, CompleteResponse)

    @remote
    def reconstruct(
        self, pairs: Iterable[tuple[str, str]] | ReconstructRequest
    ) -> Call[ReconstructResponse]:
        """Recover groups from pairs, which do not cross the channel."""
        if not isinstance(pairs, ReconstructRequest):
            pairs = ReconstructRequest(pairs=list(pairs))
        return Call("receiver", "Reconstruct", pairs, ReconstructResponse)

    @remote
    def set_channel(self, settings: ChannelSettings) -> Call[ChannelSettings]:
        return Call("channel_proxy", "SetChannel", settings, ChannelSettings)

    @remote
    def channel(self) -> Call[ChannelSettings]:
        return Call("channel_proxy", "GetChannel", None, ChannelSettings)

    @remote
    def channel_stats(self) -> Call[ChannelStats]:
        return Call("channel_proxy", "GetStats", None, ChannelStats)

    @remote
    def apply_delta(
        self,
        add: Iterable[Fact] = (),
        remove: Iterable[Fact] = (),
        names: Sequence[str] = (),
        *,
        id: str | None = None,
    ) -> Call[DeltaResponse]:
        """Change the knowledge base, and return once the change is durable."""
        request = DeltaRequest(add=_bodies(add), remove=_bodies(remove), names=list(names), id=id)
        return Call("kb_sync", "ApplyDelta", request, DeltaResponse)

    @remote
    def knowledge(self, service: ServiceName = "kb_sync") -> Call[KnowledgeStatus]:
        """The state of the knowledge base at kb_sync, the receiver or the transmitter."""
        return Call(service, "GetKnowledge", None, KnowledgeStatus)


def _bodies(facts: Iterable[Fact | Query]) -> list[Any]:
    """Left for the request to validate, so that its complaint says which fact is at fault."""
    return [fact._asdict() if isinstance(fact, Fact) else fact for fact in facts]
