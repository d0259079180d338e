"""The Hypergraph Interchange Format (HIF), read and written.

HIF knows edges, nodes and their incidences, but no order and no repeats. So a fact's relation,
roles and ordered entities go in its edge's attributes, which libraries such as XGI keep.
"""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from semwire.errors import InvalidInputError
from semwire.facts import Fact
from semwire.files.contents import FactFile, GroupFile, Roles
from semwire.files.source import Source
from semwire.wording import counted


class Edge(NamedTuple):
    members: tuple[str, ...]  # Distinct: tails, then heads, each in the file's order.
    attributes: dict[str, Any]


def holds_hif(source: Source) -> bool:
    """Whether the file is one JSON object, rather than a row of a table on each line."""
    if source.suffix != ".json":
        return source.suffix == ".hif"
    return not re.match(r"\s*(\[|\{.*\}\s*\n\s*\{)", source.text)


def facts_in(source: Source, relation: str | None) -> FactFile:
    """Make a fact of each edge. One that names no relation takes `relation`."""
    edges, nodes, notes = _hypergraph(source)
    facts, roles = [], {}
    for label, edge in edges.items():
        name = edge.attributes.get("relation", relation)
        entities = edge.attributes.get("entities", edge.members)
        if not isinstance(name, str):
            raise source.error(
                f"edge {label!r} names no relation. Give one with --relation, "
                "or read the edges as unordered groups with --groups."
            )
        if not _are_names(entities) or set(source.names(filter(None, entities), None)) != set(
            edge.members
        ):
            raise source.error(f"the 'entities' of edge {label!r} are not its incident nodes")
        try:
            fact = Fact.checked(name, source.names((entity or "" for entity in entities), None))
        except InvalidInputError as error:
            raise source.error(f"edge {label!r}: {error}") from error
        facts.append(fact)
        named = edge.attributes.get("roles", ())
        if _are_names(named) and all(named) and len(named) == len(entities):
            roles[fact.signature] = tuple(named)
    used = {name for edge in edges.values() for name in edge.members}
    return FactFile(facts, roles, [node for node in nodes if node not in used], notes)


def groups_in(source: Source) -> GroupFile:
    """Make a group of each edge."""
    edges, _, notes = _hypergraph(source)
    return GroupFile([edge.members for edge in edges.values() if edge.members], notes)


def write_hif(
    path: str | Path,
    edges: Iterable[Fact | Sequence[str]],
    roles: Roles | None = None,
    weights: Sequence[float] | None = None,
) -> None:
    """Write facts or groups as the edges of an undirected hypergraph."""
    try:
        Path(path).write_text(hif_text(edges, roles, weights), encoding="utf-8")
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be written: {error.strerror}") from error


def hif_text(
    edges: Iterable[Fact | Sequence[str]],
    roles: Roles | None = None,
    weights: Sequence[float] | None = None,
) -> str:
    """Return the document that `write_hif` writes. It is ASCII, so any locale reads it."""
    listed: list[dict[str, Any]] = []
    incidences: list[dict[str, Any]] = []
    for number, edge in enumerate(edges):
        listed.append({"edge": number})
        if isinstance(edge, Fact):
            listed[-1]["attrs"] = _attributes(edge, (roles or {}).get(edge.signature))
        if weights is not None:
            listed[-1]["weight"] = weights[number]
        members = dict.fromkeys(edge.entities if isinstance(edge, Fact) else edge)
        incidences += [{"edge": number, "node": name} for name in members if name is not None]
    nodes = dict.fromkeys(incidence["node"] for incidence in incidences)
    document = {
        "network-type": "undirected",
        "nodes": [{"node": node} for node in nodes],
        "edges": listed,
        "incidences": incidences,
    }
    return json.dumps(document) + "\n"


def _attributes(fact: Fact, roles: tuple[str, ...] | None) -> dict[str, Any]:
    attributes = {"relation": fact.relation, "entities": fact.entities}
    return attributes | {"roles": roles} if roles else attributes


def _hypergraph(source: Source) -> tuple[dict[str | int, Edge], list[str], list[str]]:
    """Return a valid document's edges in their order, the names of its nodes, and notes."""
    from semwire.files.hif_schema import validated  # pydantic is slow to import.

    document = validated(source)
    nodes = [item.node for item in document.nodes]
    names = _node_names(nodes + [item.node for item in document.incidences], source)
    attributes: dict[str | int, dict[str, Any]] = {}
    for listed in document.edges:
        attributes.setdefault(listed.edge, {}).update(listed.attrs)
    labels = [*attributes, *(item.edge for item in document.incidences)]
    members: dict[str | int, list[str]] = {label: [] for label in labels}
    for incidence in sorted(document.incidences, key=lambda item: item.direction == "head"):
        members[incidence.edge].append(names[incidence.node])

    edges = {
        label: Edge(tuple(dict.fromkeys(held)), attributes.get(label, {}))
        for label, held in members.items()
        if held or "entities" in attributes.get(label, {})
    }
    empty = len(members) - len(edges)
    notes = [f"{source.label}: skipped {counted(empty, 'edge')} with no node."] if empty else []
    return edges, list(names.values()), notes


def _node_names(nodes: list[str | int], source: Source) -> dict[str | int, str]:
    """Name each node by its identifier as text, and refuse two that would become one."""
    owners: dict[str, str | int] = {}
    for node in dict.fromkeys(nodes):
        (name,) = source.names([str(node)], None)
        if name is None:
            raise source.error(f"the node {node!r} has a blank name")
        if owners.setdefault(name, node) != node:
            raise source.error(f"the nodes {owners[name]!r} and {node!r} would be one name")
    return {node: name for name, node in owners.items()}


def _are_names(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(v, str | None) for v in values)
