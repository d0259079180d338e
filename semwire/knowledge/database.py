"""SQLite or PostgreSQL behind one door: durable commits, ordered writers and a format version."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import sqlalchemy as sql

from semwire.errors import FormatError, InvalidInputError, UnavailableError

PATIENCE_SECONDS = 20
"""How long a writer waits for its turn before it reports the database as unavailable."""

_formats = sql.Table(
    "formats",
    sql.MetaData(),
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("version", sql.Integer, nullable=False),
)


class Schema(NamedTuple):
    """A set of tables, and the version of their format. Schemas may share a database."""

    name: str
    version: int
    tables: sql.MetaData


class Database:
    """Opens a database, creating the tables. A newer or damaged one is refused and left as it is.

    Any number of threads and processes may use it at once. Its methods block.
    """

    def __init__(self, url: str | sql.URL, schema: Schema) -> None:
        self._schema = schema
        self._engine = _engine_for(url)
        self._is_sqlite = self._engine.name == "sqlite"
        self._name = self._engine.url.database  # The rest of a URL may hold a password.
        self._writer = threading.Lock()
        try:
            is_set_up = self._is_set_up()
            if self._is_sqlite:
                self._write_ahead()
            if not is_set_up:
                self._set_up()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        """A transaction in which every query sees the same commits. It blocks no writer."""
        with self._connection() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self._is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def writing(self, *, lengthy: bool = False) -> Iterator[sql.Connection]:
        """A transaction that is on disk once the block ends.

        The writers of a schema take turns, across machines too. Each thus sees all that was written
        before it, and a number that it draws is committed before a higher one is drawn.
        PostgreSQL takes the turn away from a writer that falls silent, unless it is `lengthy`.
        """
        with self._writer, self._connection() as connection:
            if self._is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.exec_driver_sql("BEGIN")
                if lengthy:
                    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                _wait_for_turn(connection, self._schema.name)
            yield connection
            connection.commit()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sql.exc.TimeoutError as error:
            raise UnavailableError(f"the database {self._name} is too busy") from error
        except (sql.exc.OperationalError, sql.exc.InternalError, sql.exc.ProgrammingError) as error:
            raise UnavailableError(f"the database {self._name} failed: {error.orig}") from error
        except sql.exc.DatabaseError as error:
            if type(error.orig) is sqlite3.DatabaseError:
                raise self._damaged(error.orig) from error
            raise

    def _is_set_up(self) -> bool:
        with self.reading() as connection:
            if self._is_sqlite:
                verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
                if verdict != "ok":
                    raise self._damaged(verdict)
            version = self._stored_version(connection)
            if version is None:
                return False
            if version > self._schema.version:
                raise FormatError(
                    f"the database {self._name} has format {version}, but this release reads only "
                    f"up to {self._schema.version}: upgrade Semwire"
                )
            if lost := set(self._schema.tables.tables) - _table_names(connection):
                raise self._damaged(f"the table {min(lost)} is missing")
            return True

    def _set_up(self) -> None:
        with self.writing() as connection:
            if not self._is_sqlite:
                _wait_for_turn(connection, _formats.name)
            if self._stored_version(connection) is None:
                _formats.create(connection, checkfirst=True)
                self._schema.tables.create_all(connection, checkfirst=False)
                name, version, _ = self._schema
                connection.execute(_formats.insert().values(name=name, version=version))

    def _write_ahead(self) -> None:
        """Let readers and a writer overlap. SQLite does not wait its turn for this one change."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                with self._connection() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                return
            except UnavailableError as error:
                if "is locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _stored_version(self, connection: sql.Connection) -> int | None:
        if _formats.name not in _table_names(connection):
            return None
        query = sql.select(_formats.c.version).where(_formats.c.name == self._schema.name)
        return connection.execute(query).scalar_one_or_none()

    def _damaged(self, cause: object) -> FormatError:
        return FormatError(f"the database {self._name} is damaged ({cause}): restore a backup")


def _engine_for(address: str | sql.URL) -> sql.Engine:
    """An engine whose driver opens no transactions of its own, and whose commits reach the disk."""
    try:
        url = sql.make_url(address)
    except (sql.exc.ArgumentError, ValueError):
        raise InvalidInputError("a database URL reads postgresql://USER@HOST/NAME") from None
    if url.get_backend_name() == "sqlite":
        engine = sql.create_engine(
            url, connect_args={"isolation_level": None, "timeout": PATIENCE_SECONDS}
        )
        sql.event.listen(
            engine, "connect", lambda dbapi, _: dbapi.execute("PRAGMA synchronous=FULL")
        )
        return engine
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError(f"the database must be PostgreSQL or SQLite, not {url.drivername}")
    settings = {
        "autocommit": True,
        "connect_timeout": 5,
        "keepalives_idle": 5,
        "tcp_user_timeout": 1000 * PATIENCE_SECONDS,
        "options": f"-c synchronous_commit=on -c lock_timeout={PATIENCE_SECONDS}s "
        f"-c idle_in_transaction_session_timeout={PATIENCE_SECONDS}s "
        + str(url.query.get("options", "")),
    }
    try:
        return sql.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args=settings,
            pool_pre_ping=True,
        )
    except ImportError as error:
        raise UnavailableError("PostgreSQL needs: pip install 'semwire[postgres]'") from error


def _wait_for_turn(connection: sql.Connection, name: str) -> None:
    """Take the PostgreSQL lock of that name, until the transaction ends."""
    connection.execute(sql.select(sql.func.pg_advisory_xact_lock(sql.func.hashtext(name))))


def _table_names(connection: sql.Connection) -> set[str]:
    return set(sql.inspect(connection).get_table_names())
