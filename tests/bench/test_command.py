"""`semwire bench` from end to end, on a small world of people who keep to a few trips."""

import json
import random
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from semwire.bench.corpus import Corpus
from semwire.bench.experiments import nodes, one_shot, verified
from semwire.bench.papers import FIGURES
from semwire.cli import main
from semwire.fitting import fit
from semwire.home import Home
from tests.nodes.planted import write_nodes


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("trips"), random.Random(0)
    for split, count, people in (("train", 700, 150), ("test", 64, 160)):
        trips = ((rng.randrange(people), rng.randrange(3)) for _ in range(count))
        lines = (f"trip\tp{who}\tfrom{who % 11}\tto{(who + turn) % 17}\n" for who, turn in trips)
        (folder / f"{split}.txt").write_text("".join(lines))
    corpus = Corpus.read(folder)
    fit(Home(folder / "home", database_url=""), corpus.train, seconds=30)
    return folder


@pytest.fixture
def bench(data, tmp_path, monkeypatch):
    """Runs the command with short sweeps, and returns each chart's series by label and x."""
    monkeypatch.setattr(one_shot, "RECOVERY_SNRS_DB", (-20, 12))
    monkeypatch.setattr(one_shot, "QUERY_SNRS_DB", (-40, 0))
    monkeypatch.setattr(verified, "QUANTIZER_BITS", (1, 8))
    monkeypatch.setattr(verified, "LOSSES", (0.0, 0.5))
    monkeypatch.setattr(nodes, "SNRS_DB", (10,))
    monkeypatch.setattr(nodes, "DIMENSIONS", (2,))
    monkeypatch.setattr(nodes, "SUBSPACES", (2,))

    def run(*experiments, options=("--blocks", "0")):
        arguments = ["bench", data, "--home", data / "home", "--out", tmp_path, "--snr", "0"]
        arguments += ["--facts", "32", "--json", *options, *(f"-e{name}" for name in experiments)]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return {
            chart["name"]: {
                label: {point["x"]: point["value"] for point in series}
                for label, series in chart["series"].items()
            }
            for chart in json.loads(result.stdout)["charts"]
        }

    return run


def test_knowledge_saves_uses_and_no_link_passes_its_shannon_limit(bench, tmp_path):
    charts = bench("uses")
    for uses in charts.values():
        limit = uses["Shannon limit, same prior"][0]
        assert limit < uses["Semwire"][0] < uses["Semwire, uniform prior"][0]
    saved = json.loads((tmp_path / "uses-awgn.json").read_text())
    assert saved["remarks"]["Semwire at 0"]["verified"]["value"] == 1
    assert (tmp_path / "uses-awgn.png").read_bytes().startswith(b"\x89PNG")


def test_short_messages_impairments_and_new_names_cost_uses(bench):
    charts = {name: c["Semwire"] for name, c in bench("sizes", "impairments", "names").items()}
    assert charts["sizes-at-0-db"][1] > charts["sizes-at-0-db"][64]
    assert charts["quantization"][1] > charts["quantization"][8]
    assert charts["loss"][0.5] > charts["loss"][0]
    assert charts["names"]["undeclared"] > charts["names"]["declared"]
    assert bench("names")["names"]["Semwire"] == charts["names"]  # It repeats under its seed.


def test_one_shot_figures_follow_the_channel(bench):
    charts = bench("recovery", "queries", "codebooks")
    recovered, hits = charts["recovery-awgn"]["Semwire, 32 uses"], charts["queries"]
    assert recovered[-20] < 0.2 < 0.9 < recovered[12]
    assert hits["Semwire"][-40] < 0.2 < 0.5 < hits["Semwire"][0] <= hits["With no channel"][0]
    assert all(slots[-5] < slots[15] for slots in charts["codebooks-slots"].values())


def test_every_figure_that_has_charts_is_reproduced(bench, tmp_path, tmp_path_factory):
    options = ["--blocks", "0", "--splits", "1"]
    options += ["--nodes", write_nodes(tmp_path_factory.mktemp("nodes"), nodes=60)]

    def statuses():
        return [figure["status"] for figure in json.loads((tmp_path / "figures.json").read_text())]

    groups = bench("groups", "pairs")
    assert "not run" in statuses()
    assert groups["groups-compression"]["Semwire"][2] == pytest.approx(1, abs=0.1)
    assert groups["groups-channel"]["Semwire, pairs"][20] == 1
    bench("queries", "nodes", "dimensions", "subspaces", options=options)
    assert statuses() == ["reproduced" if f.charts else "not reproduced" for f in FIGURES]


@pytest.mark.skipif(not find_spec("sionna"), reason="needs the bench extra (Sionna)")
def test_both_decoders_are_timed_on_blocks_that_they_decode(bench, tmp_path, monkeypatch):
    monkeypatch.setattr("semwire.bench.experiments.speed.POLAR_BATCHES", (64,))
    assert len(bench("speed", options=("--blocks", "40"))["speed"]) == 2
    remarks = json.loads((tmp_path / "speed.json").read_text())["remarks"]
    assert all(remark["exact"]["value"] > 0.7 for remark in remarks.values())


def test_a_home_that_holds_other_facts_is_refused(data, tmp_path):
    arguments = ["bench", "--home", str(data / "home"), "--out", str(tmp_path), "-e", "queries"]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2
    assert "training facts of flights and no others" in result.output


def test_an_experiment_that_lacks_its_data_says_so():
    assert "needs --nodes" in CliRunner().invoke(main, ["bench", "-e", "nodes"]).output
