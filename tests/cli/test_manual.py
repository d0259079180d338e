"""The examples in docs/your-data.md, in their order, in a home of their own."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

from click.testing import CliRunner

from semwire.cli import main
from semwire.home import Home
from semwire.stack import Stack

MANUAL = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def output_of(pipeline):
    printed = None
    for command in pipeline.split(" | "):
        words = shlex.split(command)[1:]
        in_a_hurry = ["--minutes", "0.05"] * (words[0] == "fit")
        result = CliRunner().invoke(main, words + in_a_hurry, printed, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed = result.stdout
    return printed


def test_the_examples_print_what_the_manual_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEMWIRE_HOME", str(tmp_path / "home"))
    for name, table in zip(["matches.csv", "later.csv"], blocks("csv"), strict=True):
        Path(name).write_text(table, "utf-8")

    with ExitStack() as running:
        for example in re.split(r"^\$ ", "".join(blocks("console")), flags=re.MULTILINE)[1:]:
            command, *shown = example.splitlines()
            if command.startswith("semwire channel"):
                stack = running.enter_context(Stack(Home(tmp_path / "home"), any_ports=True))
                stack.wait_until_ready()
                stack.publish()
            printed = " ".join(output_of(command).split())
            assert " ".join(" ".join(shown).split()).removesuffix("…") in printed, command

    (python,) = blocks("python")
    exec(python, {})
