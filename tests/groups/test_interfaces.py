"""The command, and messages of pairs."""

import json
import subprocess
import sys
from itertools import combinations

import pytest
from click.testing import CliRunner

from semwire.api.reconstruction import ReconstructRequest, reconstruct, request_for
from semwire.cli import main
from semwire.facts import PAIR, Fact
from semwire.files import read_facts
from semwire.groups.reconstructor import Reconstructor
from semwire.home import Home
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.delta import Delta
from semwire.link.reception import ReceivedFact, Reception

CREW = Fact("crew", ("Apollo 11", "Neil Armstrong", "Buzz Aldrin", "Michael Collins"))
PAIRS = list(combinations(sorted(CREW.entities), 2))


@pytest.fixture
def arguments(tmp_path):
    with Home(tmp_path / "home").log() as log:
        log.append(Delta.of([CREW]))
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"{one}\t{other}\n" for one, other in PAIRS), encoding="utf-8")
    return ["reconstruct", str(path), "--home", str(tmp_path / "home")]


def test_the_command_prints_what_the_route_answers(arguments):
    printed = CliRunner().invoke(main, [*arguments, "--json", "--seed", "3"]).stdout
    request = ReconstructRequest(pairs=PAIRS, seed=3)
    answer = reconstruct(Reconstructor(KnowledgeBase.of([CREW])), request)
    assert json.loads(printed) == answer.model_dump()


def test_the_command_lists_groups_and_writes_hif(arguments, tmp_path):
    result = CliRunner().invoke(main, [*arguments, "--hif", str(tmp_path / "groups.json")])
    assert result.stdout.rstrip().split("\t")[1:] == ["crew", *CREW.entities]
    assert read_facts(tmp_path / "groups.json").facts == [CREW]


def test_the_command_needs_no_home_and_makes_none(arguments, tmp_path):
    result = CliRunner().invoke(main, [*arguments[:-1], str(tmp_path / "nowhere")])
    assert result.stdout.rstrip().split("\t")[1:] == ["-", *sorted(CREW.entities)]
    assert "no knowledge base" in result.stderr
    assert not (tmp_path / "nowhere").exists()


def test_reconstruction_and_its_training_need_no_torch():
    modules = "sys, semwire.groups.training, semwire.groups.reconstructor"
    code = f"import {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_verified_message_asks_what_a_local_caller_would():
    reception = Reception(True, [ReceivedFact(Fact(PAIR, pair), 0.99) for pair in PAIRS])
    assert request_for(reception) == ReconstructRequest(pairs=PAIRS)


def test_only_pairs_that_arrived_are_used():
    facts = [
        ReceivedFact(Fact(PAIR, ("a", "b")), 1.0),
        ReceivedFact(Fact(PAIR, ("a", "c")), 1.0),
        ReceivedFact(Fact(PAIR, ("a", "d")), 1.0),
        ReceivedFact(Fact(PAIR, ("b", "c")), 0.6),
        ReceivedFact(Fact(PAIR, ("x", "y")), 0.1, lost=True),
        ReceivedFact(Fact(PAIR, ("x", None)), 0.9, unknown=(1,)),
    ]
    request = request_for(Reception(False, facts))
    assert [other for _, other in request.pairs] == ["b", "c", "d", "c"]
    assert request.confidences == [1, 1, 1, 0.6]
    assert request.missing_rate == pytest.approx(0.4)
