import subprocess
import sys

import pytest
from click.testing import CliRunner

from semwire.cli import main

SLOW_TO_IMPORT = {"fastapi", "grpc", "numba", "numpy", "pydantic", "rich", "sqlalchemy", "torch"}


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "semwire", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & SLOW_TO_IMPORT
    assert "Exit codes" in result.stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("recieved", "Did you mean 'received'?"),
        ("send missing.csv", "there is no file missing.csv"),
        ("send a.csv a.csv", "give one FILE"),
        ("send a.csv", "--relation"),
        ("send a.csv --columns a", "--columns needs --relation"),
        ("send a.csv --relation r --columns cty", "Did you mean 'city'?"),
        ("send a.csv --relation r --columns city,,b", "names between commas"),
        ("send a.csv --relation r --id ../x", "id"),
        ("channel --loss 30", "loss"),
        ("received --csv --json", "choose one"),
        ("extract", "give either a text or --file"),
    ],
)
def test_a_mistake_gets_its_cause_and_exit_code_2(semwire, tmp_path, words, complaint):
    (tmp_path / "a.csv").write_text("city,b\n1,2\n")
    result = semwire(*words.split(), exits=2)
    assert complaint in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("words", ["send r a", "received", "channel", "url"])
def test_with_no_services_the_exit_code_is_3(tmp_path, words):
    result = CliRunner().invoke(main, [*words.split(), "--home", str(tmp_path)])
    assert result.exit_code == 3
    assert "semwire up" in result.stderr
