"""Names and facts as requests and answers carry them."""

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from semwire.facts import MAX_ARITY, MAX_NAME_LENGTH, Fact, checked_name

_LENGTH = Field(json_schema_extra={"minLength": 1, "maxLength": MAX_NAME_LENGTH})

Name = Annotated[str, AfterValidator(checked_name), _LENGTH]
RelationName = Annotated[str, AfterValidator(lambda name: checked_name(name, "relation")), _LENGTH]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]*$", max_length=128)]


class Body(BaseModel):
    """A request or an answer. A misspelled field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class FactBody(Body):
    """A relation and its entities in order. An entity of null is a gap."""

    relation: RelationName
    entities: list[Name | None] = Field(min_length=1, max_length=MAX_ARITY)

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls(relation=fact.relation, entities=list(fact.entities))

    @property
    def fact(self) -> Fact:
        return Fact(self.relation, tuple(self.entities))
