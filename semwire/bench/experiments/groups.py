"""SBRF's experiments, with each test fact's entities as one group."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from scipy.special import entr

from semwire.api.reconstruction import reconstruct, request_for
from semwire.bench.charts import Chart
from semwire.bench.estimates import Estimate, rate
from semwire.bench.setting import Setting
from semwire.errors import InvalidInputError
from semwire.facts import MAX_FACTS_PER_MESSAGE, PAIR, Fact
from semwire.groups.reconstructor import Reconstruction, Reconstructor, Settings

Groups = set[frozenset[str]]

PAIR_BUDGET = 32
SNRS_DB = (-10, -5, 0, 5, 10, 20)
ENTROPY_BINS = 10
PRIORS = {"Semwire": True, "Eq. 7 alone": False}


def reconstruction(setting: Setting) -> Iterator[Chart]:
    """Recovered sizes, compression, acceptance entropy and convergence, from noiseless pairs."""
    truth = _true_groups(setting, 4 * setting.plan.facts)
    reconstructor, pairs, name = _reconstructor(setting), _pairs(truth), setting.corpus.name
    runs = {
        label: reconstructor.reconstruct(pairs, Settings(seed=setting.plan.seed, learned=learned))
        for label, learned in PRIORS.items()
    }
    yield _sizes(name, truth, runs)
    yield _entropies(name, runs)

    chart = Chart("groups-convergence", f"{name}, pairs to groups", "sweep", "hyperedges")
    for label, run in runs.items():
        for sweep, hyperedges in enumerate(run.hyperedges):
            chart.add(label, sweep, hyperedges)
            chart.add("True", sweep, len(truth))
    yield chart

    y_label = "names in the pairs ÷ names in groups and leftover pairs"
    chart = Chart("groups-compression", f"{name}, pairs to groups", "largest size L", y_label)
    for size in range(2, max(map(len, truth)) + 3):
        run = reconstructor.reconstruct(pairs, Settings(max_size=size, seed=setting.plan.seed))
        found = _groups(group.entities for group in run.groups)
        unexplained = set(pairs) - set(_pairs(found))
        chart.add("Semwire", size, 2 * len(pairs) / sum(map(len, [*found, *unexplained])))
    yield chart


def groups_over_the_channel(setting: Setting) -> Iterator[Chart]:
    """Groups recovered against SNR, from pairs sent in one shot."""
    truth = _true_groups(setting, max(setting.plan.facts // 8, 1))
    message = [Fact(PAIR, pair) for pair in _pairs(truth)][:MAX_FACTS_PER_MESSAGE]
    reconstructor = _reconstructor(setting)
    title = f"{setting.corpus.name}, AWGN, one shot of {PAIR_BUDGET} uses a pair"
    chart = Chart("groups-channel", title, "SNR (dB)", "share recovered exactly")
    for snr_db in SNRS_DB:
        reception = setting.link(setting.channel(snr_db)).send(message, PAIR_BUDGET).reception
        request = request_for(reception).model_copy(update={"seed": setting.plan.seed})
        found = _groups(edge.entities for edge in reconstruct(reconstructor, request).hyperedges)
        heard = _groups(received.fact.entities for received in reception.facts)
        sent = _groups(pair.entities for pair in message)
        chart.add("Semwire, pairs", snr_db, rate(len(heard & sent), len(sent)))
        chart.add("Semwire, groups", snr_db, rate(len(found & truth), len(truth)))
        chart.add("Semwire, groups (Jaccard)", snr_db, _jaccard(found, truth))
    yield chart


def _sizes(name: str, truth: Groups, runs: dict[str, Reconstruction]) -> Chart:
    chart = Chart("groups-sizes", f"{name}, pairs to groups", "entities", "hyperedges", "bars")
    found = {label: _groups(group.entities for group in run.groups) for label, run in runs.items()}
    tallies = {"True": truth} | found | {"Semwire, and right": found["Semwire"] & truth}
    sizes = sorted({len(group) for groups in tallies.values() for group in groups})
    for label, groups in tallies.items():
        counts = Counter(map(len, groups))
        for size in sizes:
            chart.add(label, size, counts[size])
    chart.remarks["jaccard"] = {label: _jaccard(groups, truth) for label, groups in found.items()}
    return chart


def _entropies(name: str, runs: dict[str, Reconstruction]) -> Chart:
    x_label = "binary entropy of the acceptance probability (bits)"
    chart = Chart("groups-entropy", f"{name}, one sweep", x_label, "share of proposals", "bars")
    for label, run in runs.items():
        bits = (entr(run.acceptances) + entr(1 - run.acceptances)) / np.log(2)
        counts, edges = np.histogram(bits.clip(0, 1), ENTROPY_BINS, (0, 1))
        for count, edge in zip(counts.tolist(), edges[1:], strict=True):
            chart.add(label, f"≤{edge:.1f}", rate(count, max(len(bits), 1)))
    return chart


def _reconstructor(setting: Setting) -> Reconstructor:
    return Reconstructor(setting.models.prior.knowledge, setting.models.groups)


def _true_groups(setting: Setting, count: int) -> Groups:
    joining = [fact.entities for fact in setting.test if len(set(fact.entities)) > 1]
    if not joining:
        raise InvalidInputError("no test fact has two entities, so there are no groups to recover")
    return _groups(joining[:count])


def _groups(members: Iterable[Iterable[str | None]]) -> Groups:
    groups = (frozenset(filter(None, names)) for names in members)
    return {group for group in groups if len(group) > 1}


def _pairs(groups: Groups) -> list[tuple[str, str]]:
    return sorted({pair for group in groups for pair in combinations(sorted(group), 2)})


def _jaccard(found: Groups, truth: Groups) -> Estimate:
    return rate(len(found & truth), len(found | truth))
