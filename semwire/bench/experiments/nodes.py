"""HISR's experiments on node classification."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from semwire.bench.charts import Chart
from semwire.bench.estimates import mean, rate
from semwire.bench.setting import FADINGS, Setting
from semwire.nodes.study import Study
from semwire.nodes.training import Design

SNRS_DB = (-10, -6, -3, 0, 3, 6, 10, 15)
DIMENSIONS = (2, 4, 8, 16, 32)
SUBSPACES = (1, 2, 4, 8, 16)
ACCURACY = "test accuracy"


def classification(setting: Setting) -> Iterator[Chart]:
    """Accuracy against SNR, with the losses, the confusion matrix and the embeddings."""
    full, plain = _study(setting, Design()), _study(setting, Design(diffusion_steps=0))
    for fading, name in FADINGS.items():
        title = f"Node classification, {name}, {Design.symbols} uses a node"
        chart = Chart(f"nodes-{name.lower()}", title, "SNR (dB)", ACCURACY)
        for snr_db in SNRS_DB:
            channel = setting.channel(snr_db, fading)
            chart.add("Semwire", snr_db, mean(full.accuracies(channel)))
            chart.add("No sheaf diffusion", snr_db, mean(plain.accuracies(channel)))
            chart.add("Label sent", snr_db, mean(full.accuracies(channel, "label")))
        yield chart
    yield _losses(full)
    yield _confusion(setting, full)
    yield _embeddings(full, "nodes-embeddings", "with sheaf diffusion")
    yield _embeddings(plain, "nodes-embeddings-plain", "without sheaf diffusion")


def dimensions(setting: Setting) -> Iterator[Chart]:
    """Accuracy against the embedding's dimension, which is the uses a node."""
    title = "Node classification at 10 dB"
    chart = Chart("nodes-dimensions", title, "embedding dimension", ACCURACY, log_x=True)
    for symbols in DIMENSIONS:
        study = _study(setting, Design(symbols=symbols))
        for fading, name in FADINGS.items():
            accuracies = study.accuracies(setting.channel(10, fading))
            chart.add(f"Semwire, {name}", symbols, mean(accuracies))
        chart.add("Label sent, AWGN", symbols, mean(study.accuracies(setting.channel(10), "label")))
    yield chart


def subspace_count(setting: Setting) -> Iterator[Chart]:
    """Accuracy and training time against the number of subspaces."""
    title = "Node classification, AWGN at 10 dB"
    chart = Chart("nodes-subspaces", title, "subspaces", ACCURACY, "bars")
    times = replace(chart, name="nodes-subspaces-time", y_label="CPU seconds a split", series={})
    for subspaces in SUBSPACES:
        started = time.process_time()
        study = _study(setting, Design(subspaces=subspaces))
        times.add("Semwire", subspaces, (time.process_time() - started) / setting.plan.splits)
        chart.add("Semwire", subspaces, mean(study.accuracies(setting.channel(10))))
    yield from (chart, times)


def _study(setting: Setting, design: Design) -> Study:
    assert setting.nodes
    first = setting.plan.seed
    return Study.of(setting.nodes, design, range(first, first + setting.plan.splits))


def _losses(study: Study) -> Chart:
    chart = Chart(
        "nodes-losses", "Node classification, mean of the splits", "epoch", "cross-entropy"
    )
    losses = np.mean([classifier.losses for _, classifier in study.trained.values()], axis=0)
    for label, curve in zip(("training", "validation", "test"), losses.T, strict=True):
        for epoch, loss in enumerate(curve, 1):
            chart.add(label, epoch, loss)
    return chart


def _confusion(setting: Setting, study: Study) -> Chart:
    title, classes = "Node classification, AWGN at 10 dB", study.data.classes
    chart = Chart("nodes-confusion", title, "class named", "true class", kind="matrix")
    counts = study.confusion(setting.channel(10)).round().astype(int)
    for (true, named), count in np.ndenumerate(counts):
        chart.add(classes[true], classes[named], rate(int(count), max(int(counts[true].sum()), 1)))
    return chart


def _embeddings(study: Study, name: str, caption: str) -> Chart:
    """The first split's test nodes, on their two principal components."""
    split, classifier = next(iter(study.trained.values()))
    centred = classifier.embeddings[split.test] - classifier.embeddings[split.test].mean(0)
    points = (centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:2].T).numpy()
    chart = Chart(name, f"Test nodes {caption}", "first component", "second component", "points")
    for number, label in enumerate(study.data.classes):
        chart.clouds[label] = points[study.data.labels[split.test] == number].tolist()
    return chart
