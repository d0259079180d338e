"""A home: the folder that holds one site's knowledge base, models and received messages."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from semwire.errors import NotFoundError, UnavailableError

if TYPE_CHECKING:
    from sqlalchemy import URL

    from semwire.knowledge.log import Log


class Home:
    """Nothing in a home names its own path, so it can be copied or moved.

    With a PostgreSQL URL, by default `SEMWIRE_DATABASE_URL`, the data is kept there instead.
    An empty URL means the home's own files.
    """

    def __init__(self, path: str | os.PathLike[str], database_url: str | None = None) -> None:
        self.path = Path(path).expanduser()
        self._shared_url = (
            os.getenv("SEMWIRE_DATABASE_URL") if database_url is None else database_url
        )

    @property
    def endpoints(self) -> Path:
        """The file in which running services publish their addresses and token."""
        return self.path / "endpoints.json"

    def database_url(self, name: str) -> "str | URL":
        """Where the database of that name is kept. Creates the home if need be."""
        from sqlalchemy import URL

        if self._shared_url:
            return self._shared_url
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"cannot use {self.path} as a home: {error.strerror}") from error
        return URL.create("sqlite", database=str(self._file(name)))

    @contextmanager
    def log(self, *, create: bool = True) -> Iterator["Log"]:
        """Open the knowledge base's log. Other processes may have it open as well."""
        from semwire.knowledge.log import Log

        if not (create or self._shared_url or self._file("knowledge").exists()):
            raise NotFoundError(f"{self.path} holds no knowledge base: run `semwire fit` first")
        with closing(Log(self.database_url("knowledge"))) as log:
            yield log

    def _file(self, name: str) -> Path:
        return self.path.absolute() / f"{name}.sqlite"
