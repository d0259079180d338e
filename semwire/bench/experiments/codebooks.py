"""The subspace codebook against the identity codebook: how often right, and how near if not."""

from collections.abc import Iterator

import numpy as np

from semwire.arrays import Floats
from semwire.bench.charts import Chart
from semwire.bench.estimates import mean, share
from semwire.bench.experiments.one_shot import EXACT, exact, one_shot
from semwire.bench.setting import Setting
from semwire.errors import InvalidInputError
from semwire.facts import Fact
from semwire.inference.prior import Prior
from semwire.knowledge.vocabulary import Vocabulary
from semwire.link.profile import Profile
from semwire.subspaces.codebook import train_codebook

BUDGET = 16
SNRS_DB = (-5, 0, 5, 10, 15)


def codebooks(setting: Setting) -> Iterator[Chart]:
    """Nearness is the cosine of the scorer's embeddings, which is 0 for unrelated names.

    A slot counts as wrong, with cosine 0, where the relation itself was misread.
    """
    prior, profile, _ = setting.models
    facts, embeddings = setting.facts, _embeddings(prior)
    learned = profile.learned or train_codebook(prior.knowledge, embeddings, setting.plan.seed)
    profile = Profile(profile.surprisal, learned)
    centred = embeddings - embeddings.mean(axis=0)
    directions = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-9)
    meanings = dict(zip(prior.knowledge.entities, directions, strict=True))

    title = f"{setting.corpus.name}, AWGN, one shot of {BUDGET} uses"
    whole = Chart("codebooks-exact", title, "SNR (dB)", EXACT)
    slots = Chart("codebooks-slots", title, "SNR (dB)", "share of a fact's slots recovered")
    near = Chart("codebooks-misses", title, "SNR (dB)", "cosine of a wrong entity to the right one")
    for codebook in ("identity", "subspace"):
        label = f"Semwire, {codebook}"
        for snr_db in SNRS_DB:
            link = setting.link(setting.channel(snr_db), profile=profile)
            received = one_shot(link, facts, BUDGET, codebook)
            pairs = list(zip(received, facts, strict=True))
            misses = [_misses(got.fact, sent, meanings) for got, sent in pairs]
            wrong = np.divide([len(own) for own in misses], [len(f.entities) for f in facts])
            whole.add(label, snr_db, share(exact(received, facts)))
            slots.add(label, snr_db, mean(1 - wrong))
            if any(misses):
                near.add(label, snr_db, mean([sum(own) / len(own) for own in misses if own]))
    yield from (chart for chart in (whole, slots, near) if chart.series)


def _embeddings(prior: Prior) -> Floats:
    """The scorer's embedding of each name of the knowledge base: zero, where it has none."""
    if not prior.model.scorer:
        raise InvalidInputError("the model has no scorer to compare entities by: fit for longer")
    trained, embeddings = Vocabulary(prior.model.entities), prior.model.scorer["embeddings"]
    rows = [trained.find(name) for name in prior.knowledge.entities]
    return np.pad(embeddings, ((0, 1), (0, 0)))[rows]


def _misses(got: Fact, sent: Fact, meanings: dict[str, Floats]) -> list[float]:
    """For each slot that is wrong, how near its entity is to the one that was sent."""
    if got.signature != sent.signature:
        return [0.0] * len(sent.entities)
    return [
        float(meanings[wrong] @ meanings[right]) if wrong and right else 0.0
        for wrong, right in zip(got.entities, sent.entities, strict=True)
        if wrong != right
    ]
