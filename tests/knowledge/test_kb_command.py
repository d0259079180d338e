import json

import pytest
from click.testing import CliRunner

from semwire.cli import main
from semwire.facts import Relation
from semwire.home import Home


@pytest.fixture
def kb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "crews.csv").write_text(
        'mission,pilot\nA11,"Collins, M."\nA12,Gördon\nA12,Gördon\n'
    )

    def run(*words, home="home", fails=False):
        result = CliRunner().invoke(main, ["kb", *words, "--home", home], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


def test_facts_are_added_removed_and_listed(kb):
    assert "Added 3 facts" in kb("add", "crews.csv", "--relation", "crew", "--id", "crews")
    assert "Already applied" in kb("add", "crews.csv", "--relation", "crew", "--id", "crews")
    kb("add", "crew", "A13", "Swigert")
    assert "Removed 1 fact," in kb("remove", "crew", "A12", "Gördon")
    assert "Not stored here: 1 fact, such as crew(A12, Bean)" in kb("remove", "crew", "A12", "Bean")

    status, log = kb("status", "--json"), kb("log", "--json")
    assert (status["facts"], status["entities"], status["version"]) == (2, 6, log[0]["version"])
    assert [(row["added"], row["removed"]) for row in log] == [(0, 1), (0, 1), (1, 0), (2, 0)]
    assert "crews" in kb("log") and status["digest"] in kb("status")

    kb("compact")
    assert kb("status", "--json") == status
    with Home("home").log() as log:
        assert log.load().roles == {Relation("crew", 2): ("mission", "pilot")}


def test_columns_in_another_order_add_and_remove_the_same_facts(kb, tmp_path):
    (tmp_path / "turned.csv").write_text("Pilot,Mission\nSwigert,A13\n")
    kb("add", "crews.csv", "--relation", "crew")
    before = kb("export")
    assert "known order" in kb("add", "turned.csv", "--relation", "crew")
    assert '["A13", "Swigert"]' in kb("export")
    kb("remove", "turned.csv", "--relation", "crew")
    assert kb("export") == before


@pytest.mark.parametrize("format", ["jsonl", "hif"])
def test_an_export_loads_back_with_its_counts(kb, tmp_path, format):
    kb("add", "crews.csv", "--relation", "crew")
    (tmp_path / f"out.{format}").write_text(kb("export", "--format", format))
    kb("add", f"out.{format}", home="copy")
    assert kb("export", home="copy") == kb("export")
    assert len(kb("export").splitlines()) == 3


def test_names_and_aliases_are_declared_without_facts(kb, tmp_path):
    (tmp_path / "names.txt").write_text("LGA\n")
    (tmp_path / "aliases.txt").write_text("EWR\tNewark\n")
    kb("add", "--entities", "names.txt", "--aliases", "aliases.txt")
    with Home("home").log() as log:
        knowledge = log.load()
    assert (set(knowledge.entities), knowledge.aliases) == ({"EWR", "LGA"}, {"Newark": "EWR"})


def test_two_homes_converge(kb):
    kb("add", "crews.csv", "--relation", "crew")
    kb("add", "crew", "A13", "Swigert", home="ship")
    assert kb("sync", "ship", "--json") == {"received": 1, "sent": 1}
    assert kb("status", "--json")["digest"] == kb("status", "--json", home="ship")["digest"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["add", "crew", "A13", "?"], "holds no gaps"),
        (["add", "crews.csv", "crews.csv"], "one file"),
        (["add", "missing.tsv"], "cannot be read"),
        (["status"], "semwire fit"),
        (["sync", "mistyped"], "mistyped holds no knowledge base"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(kb, tmp_path, words, complaint):
    assert complaint in kb(*words, fails=True)
    assert not (tmp_path / "home").exists()
