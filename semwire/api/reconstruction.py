"""`POST /v1/reconstruct`: the groups that a list of pairs came from."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from semwire.api.facts import Body, Name
from semwire.facts import PAIR

if TYPE_CHECKING:
    from semwire.groups.reconstructor import Reconstructor
    from semwire.link.reception import Reception

MAX_PAIRS = 5_000_000
MAX_SIZE = 256
MAX_SECONDS = 600
MAX_MISSING_RATE = 0.5


class ReconstructRequest(Body):
    """Both orders of a pair and its repeats are one pair. Self-pairs are left out."""

    pairs: list[tuple[Name | None, Name | None]] = Field(
        max_length=MAX_PAIRS,
        description="A pair with null, for an entity not recovered, is left out.",
    )
    counts: list[Annotated[int, Field(ge=1, lt=2**63)]] = Field(
        default=[], description="If given, for each pair the number of groups that hold it."
    )
    confidences: list[Annotated[float, Field(ge=0, le=1)]] = Field(
        default=[], description="If given, for each pair the probability that it is real."
    )
    max_size: int = Field(default=MAX_SIZE, ge=2, le=MAX_SIZE)
    seed: int = Field(default=0, ge=0, lt=2**63)
    seconds: float = Field(default=100, gt=0, le=MAX_SECONDS, description="The time limit.")
    missing_rate: float | None = Field(
        default=None,
        ge=0,
        le=MAX_MISSING_RATE,
        description="The share of pairs that went unseen. If null, it is judged from the pairs.",
    )
    learned: bool = Field(default=True, description="Whether to use the prior that was fitted.")


class Hyperedge(Body):
    entities: list[str] = Field(description="In the relation's order, where it has one.")
    probability: float = Field(description="That exactly these entities form a group.")
    relation: str | None = None
    relation_probability: float | None = Field(
        default=None, description="That this is the relation and order, if the group is a fact."
    )


class ReconstructResponse(Body):
    hyperedges: list[Hyperedge] = Field(description="The best hypergraph, most probable first.")
    acceptance_rate: float
    log_posterior: list[float] = Field(description="After each sweep, relative to the start.")
    missing_rate: float = Field(description="The share of pairs that was taken to be unseen.")
    cut_short: bool = Field(description="A limit on time or memory made this the best so far.")


def reconstruct(reconstructor: "Reconstructor", request: ReconstructRequest) -> ReconstructResponse:
    from semwire.groups.reconstructor import Settings

    settings = Settings(
        request.max_size, request.seed, request.seconds, request.missing_rate, request.learned
    )
    found = reconstructor.reconstruct(
        request.pairs, settings, counts=request.counts, confidences=request.confidences
    )
    return ReconstructResponse(
        hyperedges=[Hyperedge(**group._asdict()) for group in found.groups],
        acceptance_rate=found.acceptance_rate,
        log_posterior=found.log_posteriors,
        missing_rate=found.missing_rate,
        cut_short=found.cut_short,
    )


def request_for(reception: "Reception") -> ReconstructRequest:
    """Ask for the groups behind a message of pairs, trusting each as far as the decoder did.

    A pair that is lost, or has a name that did not arrive, is left out and counts as missing.
    """
    heard = [
        received
        for received in reception.facts
        if received.fact.signature == (PAIR, 2)
        and not (received.lost or received.inferred or received.fact.gaps)
    ]
    pairs = [(received.fact.entities[0], received.fact.entities[1]) for received in heard]
    if reception.verified:
        return ReconstructRequest(pairs=pairs)
    confidences = [min(received.confidence, 1) for received in heard]
    missing_rate = 1 - sum(confidences) / len(reception.facts)
    return ReconstructRequest(
        pairs=pairs, confidences=confidences, missing_rate=min(missing_rate, MAX_MISSING_RATE)
    )
