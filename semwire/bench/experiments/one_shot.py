"""One shot at a fixed budget: exact recovery, and queries with a gap."""

import random
from collections import defaultdict
from collections.abc import Iterator

from semwire.bench.charts import Chart
from semwire.bench.estimates import share
from semwire.bench.setting import FADINGS, Setting, messages
from semwire.facts import Fact
from semwire.inference.completion import Completer, Query
from semwire.link.reception import ReceivedFact
from semwire.local import LocalLink

BUDGETS = (32, 96)
RECOVERY_SNRS_DB = (-6, -3, 0, 3, 6, 9, 12)
QUERY_BUDGET = 320
QUERY_SNRS_DB = (-15, -12, -9, -6, 0)
EXACT = "share of facts recovered exactly"


def one_shot(
    link: LocalLink, facts: list[Fact], budget: int, codebook: str = "identity"
) -> list[ReceivedFact]:
    transfers = (link.send(batch, budget, codebook) for batch in messages(facts))
    return [received for transfer in transfers for received in transfer.reception.facts]


def exact(received: list[ReceivedFact], sent: list[Fact]) -> list[bool]:
    return [got.fact == fact and not got.unknown for got, fact in zip(received, sent, strict=True)]


def recovery(setting: Setting) -> Iterator[Chart]:
    """Exact recovery against SNR at two budgets, beside Polar at the same budgets."""
    facts = setting.facts
    for fading, name in FADINGS.items():
        title = f"{setting.corpus.name}, {name}, one shot"
        chart = Chart(f"recovery-{name.lower()}", title, "SNR (dB)", EXACT)
        for budget in BUDGETS:
            for snr_db in RECOVERY_SNRS_DB:
                channel = setting.channel(snr_db, fading)
                received = one_shot(setting.link(channel), facts, budget)
                chart.add(f"Semwire, {budget} uses", snr_db, share(exact(received, facts)))
                if setting.pipe:
                    polar = setting.pipe.polar_recovery(setting.packed_bits, budget, channel)
                    chart.add(f"Polar, {budget} uses", snr_db, polar)
        yield chart


def queries(setting: Setting) -> Iterator[Chart]:
    """Filtered Hits@1 against SNR, for a sample of the test facts' slots, each sent as a gap."""
    yield _hits(setting, "queries", _slots(setting)[: setting.plan.facts], QUERY_SNRS_DB)


def all_queries(setting: Setting) -> Iterator[Chart]:
    """Filtered Hits@1 at -6 dB, for every slot of every test fact."""
    yield _hits(setting, "all-queries", _slots(setting), (-6,))


def _slots(setting: Setting) -> list[tuple[Fact, int]]:
    slots = [(fact, gap) for fact in setting.test for gap in range(len(fact.entities))]
    return random.Random(setting.plan.seed).sample(slots, len(slots))


def _hits(
    setting: Setting, name: str, asked: list[tuple[Fact, int]], snrs_db: tuple[int, ...]
) -> Chart:
    """A hit needs the whole query decoded as sent, and then the right name at the top.

    The filter drops the other names that make a true fact in any split.
    """
    sent = [_gapped(fact, gap) for fact, gap in asked]
    answers: dict[Fact, set[str]] = defaultdict(set)
    wanted = set(sent)
    for fact in setting.corpus.everything:
        for gap, entity in enumerate(fact.entities):
            if entity and (query := _gapped(fact, gap)) in wanted:
                answers[query].add(entity)
    filtered = [
        Query(*query, exclude=answers[query] - {fact.entities[gap]})
        for query, (fact, gap) in zip(sent, asked, strict=True)
    ]
    completer = Completer(setting.models.prior)
    found = (best for batch in messages(filtered, 1024) for best in completer.complete(batch, 1))
    completed = [best[0].fact == fact for best, (fact, _) in zip(found, asked, strict=True)]

    title = f"{setting.corpus.name}, AWGN, one shot of {QUERY_BUDGET} uses a query"
    chart = Chart(name, title, "SNR (dB)", "filtered Hits@1")
    for snr_db in snrs_db:
        decoded = exact(one_shot(setting.link(setting.channel(snr_db)), sent, QUERY_BUDGET), sent)
        chart.add("Semwire", snr_db, share(list(map(all, zip(decoded, completed, strict=True)))))
        chart.add("With no channel", snr_db, share(completed))
        chart.remarks[f"queries decoded at {snr_db}"] = share(decoded)
    return chart


def _gapped(fact: Fact, gap: int) -> Fact:
    return fact._replace(entities=(*fact.entities[:gap], None, *fact.entities[gap + 1 :]))
