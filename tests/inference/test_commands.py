import json

import pytest
from click.testing import CliRunner

from semwire.cli import main
from semwire.facts import Fact
from semwire.fitting import fit
from semwire.home import Home


@pytest.fixture
def semwire(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("capital\tPeru\tLima\ncapital\tChile\tSantiago\ncapital\n")
    (tmp_path / "valid.txt").write_text("capital\tEcuador\tQuito\n")
    (tmp_path / "names.txt").write_text("Bogotá\n", encoding="utf-8")
    return lambda line: CliRunner().invoke(main, [*line.split(), "--home", "home"])


def test_fit_then_complete(semwire):
    assert semwire("fit train.txt --valid valid.txt --entities names.txt").exit_code == 0
    [result] = json.loads(semwire("complete capital Peru ? --json").stdout)["results"]
    offered = [(c["entities"][1], c["known"]) for c in result["candidates"]]
    assert offered[0] == ("Lima", True)
    assert ("Bogotá", False) in offered
    assert ("Quito", False) not in offered
    shown = semwire("complete ? Chilee ? --explain")
    assert "Did you mean 'Chile'?" in shown.stderr
    assert "capital(Chilee, " in shown.stdout


def test_fitting_a_file_twice_adds_nothing(semwire):
    semwire("fit train.txt")
    assert json.loads(semwire("fit train.txt --entities names.txt --json").stdout)["names"] == 5
    with Home("home").log() as log:
        assert log.load().count(Fact("capital", ("Peru", "Lima"))) == 1


def test_a_table_gives_its_columns_as_roles(semwire, tmp_path):
    (tmp_path / "cities.csv").write_text("city,country\nLima,Peru\n")
    semwire("fit cities.csv --relation capital --columns country,city")
    [result] = json.loads(semwire("complete capital Peru ? --json").stdout)["results"]
    assert result["roles"] == ["country", "city"]
    (tmp_path / "more.csv").write_text("city,country\nQuito,Ecuador\n")
    semwire("fit more.csv --relation capital")
    with Home("home").log() as log:
        assert log.load().count(Fact("capital", ("Ecuador", "Quito"))) == 1


def test_groups_declare_their_members_and_leave_the_prior_alone(semwire, tmp_path):
    (tmp_path / "groups.txt").write_text("a b c\nc d\ne\n")
    assert json.loads(semwire("fit groups.txt --groups --json").stdout)["names"] == 5
    with Home("home").log() as log:
        assert (log.model("prior"), bool(log.model("groups"))) == (None, True)


def test_an_interruption_leaves_the_previous_models_whole(semwire):
    semwire("fit train.txt")
    with Home("home").log() as log:
        before = log.replica().models

    def interrupt(line):
        if "codebook" in line:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(Home("home"), [Fact("borders", ("Peru", "Chile"))], report=interrupt)
    with Home("home").log() as log:
        assert log.replica().models == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("complete capital Peru ?", "semwire fit"),
        ("fit train.txt --device abacus", "abacus"),
        ("fit train.txt --minutes 0", "--minutes"),
        ("fit train.txt --minutes nan", "--minutes"),
    ],
)
def test_a_mistake_is_named_and_creates_nothing(semwire, tmp_path, line, message):
    result = semwire(line)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not (tmp_path / "home").exists()
