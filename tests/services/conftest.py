import shutil
from pathlib import Path

import pytest

from semwire.home import Home
from semwire.stack import Stack


@pytest.fixture(scope="session")
def spare_stack(tmp_path_factory, fitted_home):
    """Services with the example plug-ins, whose knowledge base a test may spoil."""
    home = Home(shutil.copytree(fitted_home, tmp_path_factory.mktemp("spare") / "home"))
    plugins = {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "SEMWIRE_CODEBOOK": "examples.plugins:SignCodebook",
        "SEMWIRE_IMPAIRMENT": "examples.plugins:AdditiveRayleigh",
    }
    with Stack(home, any_ports=True, environment=plugins) as stack:
        stack.wait_until_ready()
        yield stack
