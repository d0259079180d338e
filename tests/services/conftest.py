import os
import shutil

import pytest


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it a test is skipped, except in CI, where it fails."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
