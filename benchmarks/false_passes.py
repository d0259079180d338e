"""Count wrong facts in verified messages, over many random channels, on the in-memory link.

Each message of 64 sample flights meets a new SNR, fading, loss and quantizer. One fact in 50 has a
slot replaced by a random name, so that the prior keeps being tempted by a near miss.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

from semwire import samples
from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.home import Home
from semwire.local import LocalLink


def random_channel(rng: random.Random) -> ChannelSettings:
    return ChannelSettings(
        snr_db=rng.uniform(0, 20),
        fading=rng.choice(["none", "rayleigh"]),
        loss=rng.choice([0, 0.1, 0.3]),
        quantize_bits=rng.choice([None, None, 4]),
        seed=rng.getrandbits(63),
    )


def now_and_then_altered(fact: Fact, names: list[str], rng: random.Random) -> Fact:
    entities = list(fact.entities)
    if rng.random() < 1 / 50:
        entities[rng.randrange(len(entities))] = rng.choice(names)
    return Fact(fact.relation, tuple(entities))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="a home fitted on the sample flights")
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    with Home(arguments.home).log(create=False) as log:
        replica = log.replica()
    link = LocalLink.fitted(replica)
    flights, names = samples.flights().held_out, replica.knowledge.entities.names
    rng, tally = random.Random(arguments.seed), Counter[str]()
    while tally["facts"] < arguments.facts:
        link.channel.tune(random_channel(rng))
        sent = [now_and_then_altered(fact, names, rng) for fact in rng.sample(flights, 64)]
        reception = link.send(sent).reception
        wrong = sum(got.fact != fact for got, fact in zip(reception.facts, sent, strict=True))
        tally.update(facts=len(sent), unverified_messages=int(not reception.verified))
        tally.update(wrong_in_verified=wrong * reception.verified)
        if tally["facts"] % 6400 == 0 or tally["facts"] >= arguments.facts:
            print(dict(tally), flush=True)


if __name__ == "__main__":
    main()
