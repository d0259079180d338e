import random

import pytest

from semwire.channel.settings import ChannelSettings
from semwire.facts import Fact
from semwire.inference.prior import Prior
from semwire.knowledge.base import KnowledgeBase
from semwire.local import LocalLink


@pytest.fixture(scope="session")
def stored():
    """A small timetable, in which each route has its own carrier and a few aircraft."""
    rng = random.Random(0)
    routes = [(f"C{n % 4}", f"R{n}", f"A{rng.randrange(12)}") for n in range(60)]
    flights = [Fact("flight", (*route, f"N{rng.randrange(90)}")) for route in routes * 5]
    facts = flights + [Fact("hub", (f"C{n}", f"A{n}")) for n in range(4)]
    rng.shuffle(facts)
    return facts


@pytest.fixture
def prior(stored):
    return Prior(KnowledgeBase.of(stored))


@pytest.fixture
def link(prior):
    return lambda **settings: LocalLink(prior, channel=ChannelSettings(**{"seed": 0} | settings))
