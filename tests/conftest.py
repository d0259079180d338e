"""One small fitted home, and one running stack on a copy of it, for all tests to share."""

import os
import shutil
from contextlib import ExitStack

import httpx
import pytest

from semwire import samples
from semwire.home import Home

KNOWN_FLIGHTS = 3000


@pytest.fixture(scope="session")
def flights():
    """Flights that `fitted_home` does not hold, though it knows their names."""
    return samples.flights().known[KNOWN_FLIGHTS : KNOWN_FLIGHTS + 500]


@pytest.fixture(scope="session")
def fitted_home(tmp_path_factory, flights):
    """The path of a home with some flights and the Apollo crews. Copy it, and never write to it."""
    from semwire.fitting import fit

    path = tmp_path_factory.mktemp("fitted")
    sample, crew = samples.flights(), samples.crew()
    names = sorted({name for flight in flights for name in flight.entities})
    facts = sample.known[:KNOWN_FLIGHTS] + crew.known
    roles = sample.roles | crew.roles
    fit(Home(path), facts, names=names, roles=roles, aliases=sample.aliases, seconds=3)
    return path


@pytest.fixture(scope="session")
def stack(tmp_path_factory, fitted_home):
    """The four services. Leave them running, and their knowledge of the sample as it was."""
    from semwire.stack import Stack

    home = Home(shutil.copytree(fitted_home, tmp_path_factory.mktemp("stack") / "home"))
    with Stack(home, any_ports=True) as running:
        running.wait_until_ready()
        running.publish()
        yield running


@pytest.fixture
def client(stack):
    """A client of `stack`, whose channel starts each test without noise."""
    from semwire.channel.settings import ChannelSettings
    from semwire.client import Client

    with Client(stack.home.path) as connected:
        connected.set_channel(ChannelSettings())
        yield connected


@pytest.fixture(scope="session")
def rest(stack):
    """`rest("receiver")` is an HTTP client of that service, with the token."""
    endpoints = stack.endpoints
    headers = {"Authorization": f"Bearer {endpoints.token}"}
    with ExitStack() as open_clients:
        clients = {
            name: open_clients.enter_context(
                httpx.Client(
                    base_url=endpoints[name].http, headers=headers, timeout=60, trust_env=False
                )
            )
            for name in stack.processes
        }
        yield clients.__getitem__


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, except in CI, where it fails."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
