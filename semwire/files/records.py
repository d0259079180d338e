"""JSON Lines: an object a line, which is a table's row or a fact as the API writes it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from semwire.errors import InvalidInputError
from semwire.facts import Fact, Relation
from semwire.files.columns import folded, position_of, role_names
from semwire.files.contents import FactFile
from semwire.files.source import Source

Record = tuple[int, dict[str, Any]]


def holds_records(source: Source) -> bool:
    if source.suffix in {".csv", ".tsv"}:
        return False
    return source.suffix in {".jsonl", ".ndjson", ".json"} or source.text.startswith('{"')


def table_in(source: Source, relation: str, columns: Sequence[str] | None) -> FactFile:
    """Make a fact of each object, from the given keys or else all. A missing key is a gap."""
    records = _records(source)
    if not records:
        return FactFile([])
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    distinct = sorted({folded(key): key for key in reversed(keys)}.values(), key=keys.index)
    roles = role_names(columns or distinct, source)
    for role in roles:
        position_of(role, distinct, source, records[0][0])

    @cache
    def keys_for_roles(spelled: tuple[str, ...]) -> list[str | None]:
        by_fold = {folded(key): key for key in spelled}
        if len(by_fold) < len(spelled) and not columns:
            raise source.error("two keys differ only in case: pick the columns with --columns")
        return [role if role in spelled else by_fold.get(folded(role)) for role in roles]

    facts = []
    for line, record in records:
        values = [record[key] if key else None for key in keys_for_roles(tuple(record))]
        entities = source.names([_text(value, source, line) for value in values], line)
        if any(entities):
            facts.append(Fact(relation, entities))
        else:
            source.remark("skipped, since every chosen column is empty", line)
    return FactFile(facts, {Relation(relation, len(roles)): roles}, notes=source.notes)


def facts_in(source: Source) -> FactFile:
    """Read objects that each have a `relation` and a list of `entities`."""
    facts = []
    for line, record in _records(source):
        relation, values = record.get("relation"), record.get("entities")
        if not isinstance(relation, str) or not isinstance(values, list):
            raise source.error(
                "expected a 'relation' and a list of 'entities'. "
                "To read each object as a table's row, name the relation with --relation.",
                line,
            )
        entities = source.names([_text(value, source, line) for value in values], line)
        try:
            facts.append(Fact.checked(relation.strip(), entities))
        except InvalidInputError as error:
            raise source.error(str(error), line) from error
    return FactFile(facts)


def _records(source: Source) -> list[Record]:
    """Parse the objects, on lines of their own or in one array. Numbers keep their spelling."""
    as_text = {"parse_int": str, "parse_float": str, "parse_constant": str}
    if source.text.lstrip().startswith("["):
        values = [(0, value) for value in source.json(source.text, 1, **as_text)]
    else:
        values = [(line, source.json(text, line, **as_text)) for line, text in source.lines()]
    for line, value in values:
        if not isinstance(value, dict):
            raise source.error(f"expected a JSON object, but found {value!r:.40}", line)
    return values


def _text(value: object, source: Source, line: int) -> str:
    if isinstance(value, list | dict):
        raise source.error(f"{value!r:.40} is nested, but a name is one value", line)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
