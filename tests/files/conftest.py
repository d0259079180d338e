import pytest


@pytest.fixture
def saved(tmp_path):
    """`saved(text, name)` writes a file exactly as given, and returns its path."""

    def save(contents, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return save
