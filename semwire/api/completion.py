"""`POST /v1/complete`: the likeliest facts that fit queries with gaps."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import Field

from semwire.api.facts import Body, Name, RelationName
from semwire.errors import TooLargeError
from semwire.facts import MAX_ARITY

if TYPE_CHECKING:
    from semwire.inference.completion import Completer

MAX_QUERIES = 10_000
MAX_TOP_K = 1000
MAX_CANDIDATES = 200_000
MAX_EXPLAINED = 10_000
MAX_SUGGESTED = 3
"""Looking for close spellings reads every name, so it is done for this many names a request."""


class Query(Body):
    """A fact with gaps, which are null. With no relation, that is inferred too."""

    relation: RelationName | None = None
    entities: list[Name | None] = Field(min_length=1, max_length=MAX_ARITY)
    exclude: list[Name] = Field(default=[], description="Names not to offer for any gap.")


class CompleteRequest(Body):
    queries: list[Query] = Field(max_length=MAX_QUERIES)
    top_k: int = Field(default=10, ge=1, le=MAX_TOP_K)
    explain: bool = Field(default=False, description="List the stored facts behind each candidate.")


class Support(Body):
    """A stored fact."""

    relation: str
    entities: list[str]


class Candidate(Body):
    relation: str
    entities: list[str]
    probability: float = Field(description="That the next fact to fit the query is this one.")
    known: bool = Field(description="Whether the fact is already stored.")
    support: list[Support] = Field(default_factory=list)


class Suggestion(Body):
    name: str
    did_you_mean: list[str]


class Result(Body):
    """Stored matches come first, then the other candidates, each best first."""

    candidates: list[Candidate]
    unknown_entities: list[str] = Field(description="Names in the query that gave no evidence.")
    suggestions: list[Suggestion]
    roles: list[str] = Field(description="The slots' names in the first candidate, if it has any.")


class CompleteResponse(Body):
    results: list[Result]


def complete(completer: "Completer", request: CompleteRequest) -> CompleteResponse:
    from semwire.inference import completion

    limit = MAX_EXPLAINED if request.explain else MAX_CANDIDATES
    if (wanted := len(request.queries) * request.top_k) > limit:
        raise TooLargeError(f"queries times top_k is {wanted:,}, over the limit of {limit:,}")
    knowledge = completer.knowledge
    queries = [completion.Query(q.relation, tuple(q.entities), q.exclude) for q in request.queries]
    answers = completer.complete(queries, request.top_k)
    strangers = [
        [name for name in dict.fromkeys(query.entities) if name and name not in knowledge.entities]
        for query in queries
    ]
    doubted = list(dict.fromkeys(name for names in strangers for name in names))
    close = {name: _close_to(name, knowledge.entities) for name in doubted[:MAX_SUGGESTED]}

    results = []
    for query, found, unknown in zip(queries, answers, strangers, strict=True):
        candidates = [
            {
                "relation": each.fact.relation,
                "entities": each.fact.entities,
                "probability": each.probability,
                "known": each.known,
                "support": [fact._asdict() for fact in completer.support(query, each)]
                if request.explain
                else [],
            }
            for each in found
        ]
        results.append(
            {
                "candidates": candidates,
                "unknown_entities": unknown,
                "suggestions": [
                    {"name": n, "did_you_mean": close[n]} for n in unknown if close.get(n)
                ],
                "roles": knowledge.roles.get(found[0].fact.signature, ()) if found else (),
            }
        )
    return CompleteResponse.model_validate({"results": results})


def _close_to(name: str, names: Iterable[str]) -> list[str]:
    """Find up to three close spellings, among names that start or end alike, in any case."""
    typed = name.casefold()
    start, end = typed[:2], typed[-2:]
    alike = {
        folded: other
        for other in names
        if (folded := other.casefold()).startswith(start) or folded.endswith(end)
    }
    return [alike[match] for match in difflib.get_close_matches(typed, alike, cutoff=0.75)]
