"""Files of facts: the choice among the formats, and the format of the research data sets."""

import re
from collections.abc import Sequence
from pathlib import Path

from semwire.errors import InvalidInputError
from semwire.facts import MAX_ARITY, Fact, checked_name
from semwire.files import hif, records, tables
from semwire.files.contents import FactFile
from semwire.files.source import Source

GAP = "?"
TABLE_HINT = "To read a table with a header, name its relation with --relation."


def read_facts(
    path: str | Path, relation: str | None = None, columns: Sequence[str] | None = None
) -> FactFile:
    """Read the facts in a file.

    With `relation`, the file is a table (CSV, TSV or JSON Lines) and each row is a fact, made of
    `columns` or else of all columns. Without it, each line names its own relation. A HIF file is
    known by its suffix, and `relation` then names the edges that have none.
    """
    if relation is not None:
        relation = checked_name(relation.strip(), "relation")
    elif columns:
        raise InvalidInputError("--columns needs --relation: a name for what each row states")
    source = Source(path)
    if hif.holds_hif(source):
        return hif.facts_in(source, relation)

    is_json = records.holds_records(source)
    if relation is not None:
        source.replace("\N{NO-BREAK SPACE}", " ", "read a no-break space as a space")
        table_in = records.table_in if is_json else tables.table_in
        contents = table_in(source, relation, columns)
    elif is_json:
        contents = records.facts_in(source)
    else:
        contents = _one_fact_a_line(source)
    if not contents.facts:
        raise source.error("it holds no facts")
    return contents


def _one_fact_a_line(source: Source) -> FactFile:
    """Read tab-separated lines with the relation first."""
    if source.text.strip() and "\t" not in source.text:
        raise source.error(f"expected a relation and its entities, separated by tabs. {TABLE_HINT}")
    facts = []
    for line, row in source.tabbed():
        cells = source.names(row, line)
        while cells[-1] is None:
            cells = cells[:-1]
        relation, entities = cells[0], cells[1:]
        if not entities:
            source.remark("skipped, with no entity after the relation", line)
            continue
        if relation is None:
            raise source.error("the relation, in the first column, is empty", line)
        if len(entities) > MAX_ARITY:
            raise source.error(f"{len(entities)} entities, but a fact has up to {MAX_ARITY}", line)
        if len(cells) < len(row):
            source.remark(f"ignored the empty cells at the end (write {GAP} for a gap)", line)
        if GAP in entities:
            entities = tuple(None if name == GAP else name for name in entities)
        facts.append(Fact(relation, entities))
    if _starts_with_header(facts):
        _doubt_first_line(source)
    return FactFile(facts, notes=source.notes)


def _doubt_first_line(source: Source) -> None:
    doubt = "looks like a header, since none of its words comes again"
    if source.suffix in {".csv", ".tsv"}:
        advice = f"{TABLE_HINT} If it is a fact, name the file .txt."
        raise source.error(f"the first line {doubt}. {advice}")
    source.remark(f"read as a fact, though it {doubt} (for a table, give --relation)", 1)


def _starts_with_header(facts: list[Fact]) -> bool:
    """Whether these are a table's rows: all of one width, under a line that shares no name.

    A few facts often share none, so a short file must also have only lower-case words on top.
    """
    if len(facts) < 3 or any(len(fact.entities) != len(facts[0].entities) for fact in facts):
        return False
    heading = {facts[0].relation, *facts[0].entities}
    if len(facts) < 10 and not all(re.fullmatch(r"[a-z_ ]{3,}", word or "") for word in heading):
        return False
    relations = {fact.relation for fact in facts[1:]}
    return heading.isdisjoint(relations) and all(
        heading.isdisjoint(fact.entities) for fact in facts[1:]
    )
