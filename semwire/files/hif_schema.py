"""What version 0.1.0 of the HIF standard allows in a document."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from semwire.files.source import Source


def _identifier(value: object) -> str | int:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, str | int) and not isinstance(value, bool):
        return value
    raise ValueError(f"an identifier is a string or an integer, not {value!r:.40}")


Identifier = Annotated[str | int, PlainValidator(_identifier)]


class Part(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Item(Part):
    weight: float = 1
    attrs: dict[str, Any] = Field(default_factory=dict)


class Node(Item):
    node: Identifier


class Edge(Item):
    edge: Identifier


class Incidence(Item):
    edge: Identifier
    node: Identifier
    direction: Literal["head", "tail"] = "tail"


class Document(Part):
    network_type: Literal["undirected", "directed", "asc"] = Field(
        "undirected", alias="network-type"
    )
    metadata: dict[str, Any] = Field(default_factory=dict)
    nodes: list[Node] = Field(default_factory=list)
    edges: list[Edge] = Field(default_factory=list)
    incidences: list[Incidence]


def validated(source: Source) -> Document:
    """Parse a HIF file, or say where it first departs from the standard."""
    try:
        return Document.model_validate(source.json(source.text))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        reason = {
            "extra_forbidden": "the standard has no such field",
            "missing": "this field is required",
            "model_type": "expected an object",
        }.get(first["type"], first["msg"].removeprefix("Value error, "))
        raise source.error(f"not valid HIF at {place[1:] or 'the top'}: {reason}") from error
