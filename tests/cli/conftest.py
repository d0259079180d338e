import pytest
from click.testing import CliRunner

from semwire.cli import main


@pytest.fixture
def semwire(stack, client, tmp_path, monkeypatch):
    """Runs a command on the shared stack, in a folder of its own, and checks its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*words, exits=0, stdin=None):
        environment = {"SEMWIRE_HOME": str(stack.home.path)}
        result = CliRunner().invoke(main, words, stdin, environment, catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return run
