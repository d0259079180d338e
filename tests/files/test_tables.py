import csv
import gzip
import io
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semwire.errors import InvalidInputError, TooLargeError
from semwire.facts import Fact, Relation
from semwire.files import read_facts, source
from semwire.files.spreadsheet import csv_text

HEADER = ["agent", "city", "home_team"]
ROWS = [["007", "São Paulo, SP", "NA"], ["1.50", "Zürich", 'The "Reds"'], ["-", "Oslo", "null"]]
FACTS = [Fact("match", tuple(row)) for row in ROWS]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


SAME_TABLE = {
    "clean": table(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "BOM and CRLF": "\ufeff" + table(lineterminator="\r\n"),
    "old Mac line ends": table(lineterminator="\r"),
    "no last line end": table().rstrip(),
    "blank rows": table([[], HEADER, ROWS[0], ["", "", ""], [" "], *ROWS[1:], []]),
    "a title": table([["Matches"], [], HEADER, *ROWS]),
    "a padded title": table([["Matches", "", ""], HEADER, *ROWS]),
    "Excel's separator line": "sep=;\n" + table(delimiter=";"),
    "headings in capitals": table([["AGENT ", "City", "Home Team"], *ROWS]),
    "decomposed accents": unicodedata.normalize("NFD", table()),
    "no-break spaces": table().replace("São Paulo", "São\u00a0Paulo"),
    "an empty last column": table([[*row, ""] for row in [HEADER, *ROWS]]),
    "row numbers": table([["", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]),
    "two exports joined": table([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
}


@pytest.mark.parametrize("columns", [HEADER, None])
@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(saved, text, columns):
    assert read_facts(saved(text), "match", columns).facts == FACTS


def test_columns_give_the_order_and_the_roles(saved):
    contents = read_facts(saved(table()), "match", ["home_team", "agent"])
    assert contents.facts[0] == Fact("match", ("NA", "007"))
    assert contents.roles == {Relation("match", 2): ("home_team", "agent")}
    assert contents.notes == []


def test_a_gzipped_table(saved):
    assert read_facts(saved(gzip.compress(table().encode()), "A.CSV.GZ"), "match").facts == FACTS


def test_quotes_in_a_tab_separated_file_may_be_plain_text(saved):
    path = saved('who\twhat\n"Weird Al" Yankovic\t12" single\n', "a.tsv")
    assert read_facts(path, "r").facts == [Fact("r", ('"Weird Al" Yankovic', '12" single'))]


def test_a_single_column(saved):
    facts = read_facts(saved('city\nOslo\n"Paris, TX"\n'), "r").facts
    assert facts == [Fact("r", ("Oslo",)), Fact("r", ("Paris, TX",))]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Title\na,b\n1,2\n", "line 1: skipped, above the header"),
        ("a,b\n1,2\na,b\n", "line 3: skipped a repeat of the header"),
        ("a,b,c\n1,2,3\n,,4\n", "line 3: skipped, since every chosen column is empty"),
        ("a,b\n1,2\nTotal,2\n", "line 3: read as a fact, though it looks like a row of totals"),
    ],
)
def test_no_row_is_dropped_or_doubted_without_a_word(saved, text, note):
    (said,) = read_facts(saved(text), "r", ["a", "b"]).notes
    assert note in said


@pytest.mark.parametrize(
    ("contents", "columns", "complaint"),
    [
        ("a,b\n1,2\n3,Paris, TX\n", None, "line 3: the header has 2 columns, but this row has 3"),
        ('a,b\n"x\ny",2\n3\n', None, "line 4: the header has 2 columns, but this row has 1"),
        ('a,b\n1,2\n3,"4\n5,6\n', None, "line 3: a quote is misplaced or never closed"),
        ("city,team\n1,2\n", ["city", "taem"], "no column 'taem'. Did you mean 'team'"),
        ("a,a\n1,2\n", None, "2 columns are named 'a'"),
        ("Exported,today\na,b,c\n1,2,3\n", None, "line 1: this row names 2 columns"),
        ("a,b\n1,2\nZürich,3\n".encode("cp1252"), None, "line 3: this is not UTF-8"),
        ("a,b\n1,\0\n", None, "line 2: .* NUL"),
        ("a,b\n1," + "x" * 2000, None, "line 2: .* longer than 1024"),
        (",".join("abcdefghijklmnopq") + "\n" + "1," * 16 + "1", None, "17 columns"),
        ("a,b\n", None, "holds no facts"),
        ("", ["a"], "holds no facts"),
        (",,\n", None, "no header"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(saved, contents, columns, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        read_facts(saved(contents), "r", columns)


def test_a_cut_off_archive_is_refused(saved):
    with pytest.raises(InvalidInputError, match="cannot be read"):
        read_facts(saved(gzip.compress(table().encode())[:-9], "a.csv.gz"), "r")


def test_the_size_limit_counts_unpacked_bytes(saved, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TooLargeError):
        read_facts(saved(gzip.compress(b"a,b\n" * 1000), "a.csv.gz"), "r")


def test_an_empty_cell_is_a_gap_that_a_knowledge_base_does_not_store(saved):
    contents = read_facts(saved("a,b\n1,2\n3,\n"), "r")
    assert contents.facts[1] == Fact("r", ("3", None))
    stored = contents.gapless()
    assert (stored.facts, stored.names) == ([Fact("r", ("1", "2"))], ["3"])
    assert "1 row with an empty cell" in stored.notes[0]


def test_columns_in_another_order_are_aligned_with_the_known_relation(saved):
    known = {Relation("r", 3): ("a", "b", "c")}
    aligned = read_facts(saved("C,a,b\n3,1,2\n"), "r").aligned(known)
    assert (aligned.facts, aligned.roles) == ([Fact("r", ("1", "2", "3"))], known)
    assert "known order" in aligned.notes[0]


def test_columns_that_have_both_moved_and_changed_are_refused(saved):
    known = {Relation("r", 3): ("a", "b", "c")}
    renamed = read_facts(saved("a,b,z\n1,2,3\n"), "r")
    assert renamed.aligned(known) == renamed
    with pytest.raises(InvalidInputError, match="cannot be matched"):
        read_facts(saved("b,a,z\n2,1,3\n"), "r").aligned(known)


def test_json_lines_keep_the_spelling_of_numbers(saved):
    text = '{"a": 1.50, "b": true}\n\n{"B": null, "A": 1e3}\n{"a": "007"}\n'
    contents = read_facts(saved(text, "a.jsonl"), "r")
    assert [f.entities for f in contents.facts] == [("1.50", "true"), ("1e3", None), ("007", None)]
    assert contents.roles == {Relation("r", 2): ("a", "b")}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_records_may_be_one_array(saved, name):
    text = json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2)
    assert read_facts(saved(text, name), "match").facts == FACTS


def test_json_lines_may_be_facts_as_the_api_writes_them(saved):
    path = saved('{"relation": "r", "entities": ["a", null]}\n', "a.jsonl")
    assert read_facts(path).facts == [Fact("r", ("a", None))]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [('{"a": [1]}', "nested"), ('{"a": ', "not JSON"), ("7", "expected a JSON object")],
)
def test_bad_json_lines_are_refused_by_line(saved, line, complaint):
    with pytest.raises(InvalidInputError, match=f"line 2: .*{complaint}"):
        read_facts(saved('{"a": 1}\n' + line, "a.jsonl"), "r")


NAMES = st.text("ab é,;|\t\n\"'", min_size=1, max_size=6).map(lambda text: f"x{text}".strip())


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(NAMES, NAMES, NAMES), min_size=1, max_size=4), st.booleans())
def test_the_csv_that_we_write_reads_back(tmp_path_factory, rows, picks_columns):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    path.write_bytes(csv_text([HEADER, *rows]).encode())
    facts = read_facts(path, "r", HEADER if picks_columns else None).facts
    assert [fact.entities for fact in facts] == rows
