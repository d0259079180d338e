"""Deltas, and the state of a knowledge base, as requests and answers carry them."""

from collections import Counter
from typing import TYPE_CHECKING

from pydantic import Field

from semwire.api.facts import Body, FactBody, Name, RelationName
from semwire.facts import MAX_ARITY, Relation
from semwire.knowledge.delta import Delta

if TYPE_CHECKING:
    from semwire.knowledge.replica import Replica

MAX_ITEMS_PER_DELTA = 100_000


class RoleNames(Body):
    """What the slots of a relation are called."""

    relation: RelationName
    names: list[Name] = Field(min_length=1, max_length=MAX_ARITY)


class Alias(Body):
    """Another way to write a name."""

    alias: Name
    name: Name


class DeltaRequest(Body):
    """Removals happen before additions. A fact that is listed twice was seen twice."""

    add: list[FactBody] = Field(default=[], max_length=MAX_ITEMS_PER_DELTA)
    remove: list[FactBody] = Field(default=[], max_length=MAX_ITEMS_PER_DELTA)
    id: str | None = Field(default=None, description="A retry with the same id applies once.")
    names: list[Name] = Field(default=[], max_length=MAX_ITEMS_PER_DELTA)
    roles: list[RoleNames] = Field(default=[], max_length=MAX_ITEMS_PER_DELTA)
    aliases: list[Alias] = Field(default=[], max_length=MAX_ITEMS_PER_DELTA)

    def delta(self) -> Delta:
        return Delta(
            add=Counter(body.fact for body in self.add),
            remove={body.fact for body in self.remove},
            names=set(self.names),
            roles={Relation(of.relation, len(of.names)): tuple(of.names) for of in self.roles},
            aliases={entry.alias: entry.name for entry in self.aliases},
        )


class DeltaResponse(Body):
    """The version that first holds the delta."""

    version: str


class KnowledgeStatus(Body):
    """`facts` counts distinct facts, and `digest` is equal for equal content."""

    version: str
    facts: int | None = None
    digest: str | None = None


def status_of(replica: "Replica") -> KnowledgeStatus:
    return KnowledgeStatus(
        version=str(replica.version or ""), facts=len(replica.knowledge), digest=replica.digest
    )
