"""Matching a file's columns to those that a knowledge base knows already."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from semwire.errors import NotFoundError
from semwire.facts import Relation
from semwire.files import FactFile
from semwire.files.columns import folded
from semwire.home import Home
from semwire.knowledge.base import KnowledgeBase
from semwire.wording import did_you_mean


def as_known(contents: FactFile, knowledge: KnowledgeBase) -> FactFile:
    """The file's facts in the known order of columns. Its notes say what else differs."""
    contents = contents.aligned(knowledge.roles)
    return replace(contents, notes=[*contents.notes, *_differences(contents, knowledge)])


def as_known_in(home: Path, contents: FactFile) -> FactFile:
    """`as_known`, with the home's knowledge base. It is loaded only for a file with columns."""
    if contents.roles:
        with suppress(NotFoundError), Home(home).log(create=False) as log:
            return as_known(contents, log.load())
    return contents


def _differences(contents: FactFile, knowledge: KnowledgeBase) -> Iterator[str]:
    for relation, roles in contents.roles.items():
        known = knowledge.roles.get(relation, roles)
        if relation not in knowledge.relations:
            yield f"{relation} is new to the knowledge base.{_hint(relation, roles, knowledge)}"
        elif [*map(folded, known)] != [*map(folded, roles)]:
            yield f"The columns {', '.join(roles)} take the places of {', '.join(known)}."


def _hint(relation: Relation, roles: tuple[str, ...], knowledge: KnowledgeBase) -> str:
    for other, known in knowledge.roles.items():
        if other.name == relation.name and {*map(folded, known)} <= {*map(folded, roles)}:
            return f" For {other}, give --columns {shlex.quote(','.join(known))}"
    return did_you_mean(str(relation), map(str, knowledge.relations))
