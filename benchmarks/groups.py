"""Groups from pairs: accuracy, calibration, robustness and speed.

    python benchmarks/groups.py accuracy DATA --homes HOMES

DATA is a folder with train.txt and test.txt: facts, or groups if it lies in a folder `groups`.
The message is the projection of the test split. A home that HOMES lacks is fitted on the training
split, for reconstruction only. `scaling` and `dense` make up their own graphs.
"""

import argparse
import random
import resource
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semwire.api.reconstruction import ReconstructRequest, reconstruct, request_for
from semwire.channel.settings import ChannelSettings
from semwire.errors import TooLargeError
from semwire.facts import PAIR, Fact
from semwire.files import read_facts, read_groups
from semwire.groups.reconstructor import Reconstructor, Settings
from semwire.groups.training import fit_groups
from semwire.home import Home
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.delta import Delta
from semwire.local import LocalLink

Groups = set[frozenset[str]]
Pairs = list[tuple[str, str]]

PATIENCE = 600
"""Seconds. Accuracy should not depend on how busy the machine is."""
BINS = 10
GROUPS_SENT = 50
SYMBOLS_A_PAIR = 32


class Case(NamedTuple):
    knowledge: KnowledgeBase
    reconstructor: Reconstructor
    test: list[Fact]  # A plain group has the relation "".

    @property
    def truth(self) -> Groups:
        return as_groups(fact.entities for fact in self.test)


def as_groups(rows: Iterable[Sequence[str | None]]) -> Groups:
    return {group for row in rows if len(group := frozenset(map(str, row))) > 1}


def project(groups: Groups) -> Pairs:
    return sorted({pair for group in groups for pair in combinations(sorted(group), 2)})


def jaccard(rows: Iterable[Sequence[str]], truth: Groups) -> float:
    found = as_groups(rows)
    return 100 * len(found & truth) / len(found | truth)


def score(case: Case, pairs: Pairs, settings: Settings) -> float:
    groups = case.reconstructor.reconstruct(pairs, replace(settings, seconds=PATIENCE)).groups
    return jaccard((group.entities for group in groups), case.truth)


def load(folder: Path, homes: Path) -> Case:
    plain = folder.parent.name == "groups"

    def read(split: str) -> list[Fact]:
        path = folder / f"{split}.txt"
        return (
            [Fact("", row) for row in read_groups(path).groups] if plain else read_facts(path).facts
        )

    test = read("test")
    with Home(homes / folder.name).log() as log:
        if log.model("groups") is None:
            train = read("train")
            names = sorted({str(name) for fact in train + test for name in fact.entities})
            log.append(Delta.of(() if plain else train, names))
            groups = [list(map(str, fact.entities)) for fact in train if plain]
            knowledge, started = log.load(), time.process_time()
            log.publish({"groups": fit_groups(knowledge, groups)})
            print(f"fitted in {time.process_time() - started:.1f} s of CPU time")
        knowledge = log.load()
        return Case(knowledge, Reconstructor(knowledge, log.model("groups")), test)


def accuracy(case: Case) -> None:
    """Jaccard, calibration, and how often the typing is right."""
    truth, pairs = case.truth, project(case.truth)
    started = time.process_time()
    found = case.reconstructor.reconstruct(pairs, Settings(seconds=PATIENCE))
    print(f"{len(pairs)} pairs in {time.process_time() - started:.1f} s of CPU time")
    print(f"cut short {found.cut_short}, missing rate {found.missing_rate}")
    print(f"acceptance rate {found.acceptance_rate:.1%}")
    print(f"learned {jaccard((group.entities for group in found.groups), truth):.1f}")

    claimed = np.array([group.probability for group in found.groups])
    real = np.array([frozenset(group.entities) in truth for group in found.groups])
    error = np.abs(np.bincount((claimed * BINS * 0.999).astype(int), claimed - real)).sum()
    print(f"mean probability {claimed.mean():.3f}, share real {real.mean():.3f}")
    print(f"calibration error {error / len(real):.3f}")
    if len(case.knowledge):
        facts = set(case.test)
        typed = [Fact(group.relation or "", (*group.entities,)) in facts for group in found.groups]
        print(f"real groups with the right relation and order {np.mean(typed, where=real):.1%}")


def start(case: Case) -> None:
    """Where the sampler starts, under each prior."""
    pairs = project(case.truth)
    print(f"learned, start {score(case, pairs, Settings(sweeps=0)):.1f}")
    print(f"Eq. 7, start {score(case, pairs, Settings(learned=False, sweeps=0)):.1f}")


def alone(case: Case) -> None:
    print(f"Eq. 7 {score(case, project(case.truth), Settings(learned=False)):.1f}")


def size_limit(case: Case) -> None:
    pairs = project(case.truth)
    for limit in (2, 3, 4, 5, 6, 256):
        print(f"L = {limit}: {score(case, pairs, Settings(max_size=limit)):.1f}")


def damage(case: Case) -> None:
    """Lose pairs, and add a fifth as many false ones between random entities."""
    pairs, rng = project(case.truth), random.Random(0)
    names = sorted({name for pair in pairs for name in pair})
    for lost in (0.01, 0.05, 0.1, 0.2):
        heard = [pair for pair in pairs if rng.random() >= lost]
        false = (rng.sample(names, 2) for _ in range(round(lost / 5 * len(pairs))))
        heard += [(one, other) for one, other in false]
        judged, unaware = (score(case, heard, Settings(missing_rate=rate)) for rate in (None, 0))
        print(f"{lost:.0%} lost: {judged:.1f}, or {unaware:.1f} if taken to be complete")


def link(case: Case) -> None:
    """Send pairs one-shot at a fixed budget against SNR, and then verified at 6 dB."""
    truth = as_groups(fact.entities for fact in random.Random(0).sample(case.test, GROUPS_SENT))
    pairs, prior = project(truth), Prior(case.knowledge)
    local = reconstruct(case.reconstructor, ReconstructRequest(pairs=[*pairs])).hyperedges
    print(f"{len(pairs)} pairs, local {jaccard((edge.entities for edge in local), truth):.1f}")
    for snr_db, budget in [*((snr, SYMBOLS_A_PAIR) for snr in (0, 2, 4, 6, 10)), (6, None)]:
        radio = LocalLink(prior, channel=ChannelSettings(snr_db=snr_db, seed=0))
        transfer = radio.send([Fact(PAIR, pair) for pair in pairs], budget)
        edges = reconstruct(case.reconstructor, request_for(transfer.reception)).hyperedges
        print(
            f"{snr_db} dB, {transfer.channel_uses / len(pairs):.0f} uses a pair: "
            f"{jaccard((edge.entities for edge in edges), truth):.1f}, "
            f"verified {transfer.reception.verified}, same as local {edges == local}"
        )


def latency(case: Case) -> None:
    """Requests of 100 pairs, without the network."""
    case.reconstructor.warm_up()
    rng, times = random.Random(0), []
    for _ in range(200):
        pairs = project(as_groups(fact.entities for fact in rng.sample(case.test, 100)))
        started = time.perf_counter()
        reconstruct(case.reconstructor, ReconstructRequest(pairs=[*pairs[:100]]))
        times.append(1000 * (time.perf_counter() - started))
    print(f"p50 {np.median(times):.1f} ms, p99 {np.quantile(times, 0.99):.1f} ms")


def scaling(case: Case) -> None:
    """Random groups of two to five, with each entity in two of them on average."""
    case.reconstructor.warm_up()
    rng = np.random.default_rng(0)
    for groups in (2_000, 20_000, 200_000):
        rows = (rng.integers(groups * 7 // 4, size=size) for size in rng.integers(2, 6, groups))
        pairs = project(as_groups(row.tolist() for row in rows))
        started = time.perf_counter()
        case.reconstructor.reconstruct(pairs)
        seconds = time.perf_counter() - started
        print(f"{len(pairs)} pairs in {seconds:.2f} s: {1e6 * seconds / len(pairs):.1f} µs a pair")


def dense(case: Case) -> None:
    """Half of all pairs, with a time limit of 20 s."""
    case.reconstructor.warm_up()
    for nodes in (2000, 1000, 300):
        ends = np.argwhere(np.triu(np.random.default_rng(0).random((nodes, nodes)) < 0.5, 1))
        pairs = [(str(one), str(other)) for one, other in ends.tolist()]
        started = time.perf_counter()
        try:
            found = case.reconstructor.reconstruct(pairs, Settings(seconds=20))
            outcome = f"{len(found.groups)} groups, cut short {found.cut_short}"
        except TooLargeError as error:
            outcome = f"refused: {error}"
        print(f"{nodes} nodes in {time.perf_counter() - started:.1f} s: {outcome}")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")


def main() -> None:
    studies = {
        study.__name__.replace("_", "-"): study
        for study in (accuracy, start, alone, size_limit, damage, link, latency, scaling, dense)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("studies", nargs="+", choices=studies)
    parser.add_argument("data", type=Path)
    parser.add_argument("--homes", type=Path, required=True)
    arguments = parser.parse_args()
    case = load(arguments.data.resolve(), arguments.homes)
    for name in arguments.studies:
        studies[name](case)


if __name__ == "__main__":
    main()
