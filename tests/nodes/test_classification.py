"""Node classification, on a small hypergraph whose groups say more than its features do."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from scipy import sparse

from semwire.channel.blocks import carry_blocks
from semwire.channel.channel import Channel
from semwire.channel.settings import ChannelSettings
from semwire.cli import main
from semwire.errors import InvalidInputError
from semwire.nodes.dataset import read_nodes
from semwire.nodes.structure import Structure
from semwire.nodes.study import Study
from semwire.nodes.training import Design, train_classifier
from tests.nodes.planted import write_nodes

SMALL = Design(symbols=8, epochs=30)


@pytest.fixture
def folder(tmp_path):
    return write_nodes(tmp_path)


@pytest.fixture(scope="module")
def structure(tmp_path_factory):
    return Structure(read_nodes(write_nodes(tmp_path_factory.mktemp("nodes"))))


@pytest.fixture(scope="module")
def study(structure):
    return Study.of(structure, SMALL, range(1))


def test_diffusion_over_the_groups_beats_features_alone(structure, study):
    alone = Study.of(structure, replace(SMALL, diffusion_steps=0), range(1))
    clear = ChannelSettings(snr_db=10)
    assert study.accuracies(clear)[0] > alone.accuracies(clear)[0] + 0.1


@pytest.mark.parametrize("scheme", ["embedding", "label"])
def test_nothing_gets_round_the_channel(study, scheme):
    assert study.accuracies(ChannelSettings(snr_db=10, fading="rayleigh"), scheme)[0] > 0.8
    assert study.accuracies(ChannelSettings(snr_db=-40), scheme)[0] < 0.45
    assert study.accuracies(ChannelSettings(loss=1), scheme)[0] < 0.45


def test_each_node_takes_its_symbols_at_unit_power(study):
    _, classifier = study.trained[0]
    channel = Channel(ChannelSettings())
    classifier.send_embeddings(np.arange(100), channel)
    assert channel.stats.symbols == 100 * SMALL.symbols
    assert channel.stats.energy == pytest.approx(channel.stats.symbols, rel=1e-4)


def test_training_repeats_under_a_seed_and_never_reads_a_test_label(structure, study):
    split, classifier = study.trained[0]
    labels = structure.data.labels.copy()
    labels[split.test] = 0
    blind = train_classifier(Structure(replace(structure.data, labels=labels)), split, SMALL, 0)
    assert torch.equal(blind.embeddings, classifier.embeddings)


def test_blocks_arrive_with_the_gain_and_variance_that_they_met():
    sent = np.random.default_rng(0).normal(size=(2000, 20))
    settings = ChannelSettings(snr_db=10, fading="rayleigh", quantize_bits=2, loss=0.3, seed=0)
    symbols, gains, variances = carry_blocks(Channel(settings), sent)
    arrived = gains > 0
    assert arrived.mean() == pytest.approx(0.7, abs=0.1)
    assert ((symbols - gains * sent) ** 2 / variances)[arrived].mean() == pytest.approx(1, abs=0.05)


def test_the_loader_fits_the_shape_of_pubmed(tmp_path):
    data = read_nodes(write_nodes(tmp_path, nodes=19_717, features=500))
    assert Structure(data).features.shape == (19_717, 500)
    assert [len(nodes) for nodes in data.split(0)] == [9858, 4929, 4930]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.txt", "a\nb\n", "each of the 300 rows"),
        ("labels.txt", "a\n" * 300, "2 classes"),
        ("groups.txt", "1 300\n", "'300', but a member is a row number from 0 to 299"),
        ("groups.txt", "1 -2\n", "'-2'"),
        ("features.npz", "1,0,1\n", "save_npz"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(InvalidInputError, match=cause):
        read_nodes(folder)


def test_a_feature_that_is_not_a_number_is_refused(folder):
    sparse.save_npz(folder / "features.npz", sparse.csr_array(np.full((300, 2), np.nan)))
    with pytest.raises(InvalidInputError, match="NaN"):
        read_nodes(folder)


def test_the_command_reports_both_schemes_on_both_channels(folder):
    arguments = ["classify", str(folder), "--splits", "1", "--subspaces", "3", "--json"]
    results = json.loads(CliRunner().invoke(main, arguments).stdout)["accuracy"]
    channels = [(result["snr_db"], result["fading"]) for result in results]
    assert channels == [(None, "none"), (10, "none"), (10, "rayleigh")]
    assert all(row[scheme]["value"] > 0.8 for row in results for scheme in ("embedding", "label"))
