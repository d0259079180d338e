"""The durable log: deltas and models go in, and updates for replicas come out."""

import secrets
import socket
import time
from collections.abc import Collection, Mapping

import sqlalchemy as sql

from semwire.errors import ConflictError, InvalidInputError
from semwire.knowledge.base import KnowledgeBase
from semwire.knowledge.database import Database
from semwire.knowledge.delta import Delta
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.replica import Replica, Update, Version
from semwire.knowledge.tables import SCHEMA, entries, history, models, snapshots

MAX_ID_LENGTH = 256

_VERSIONS = sql.select(entries.c.log, entries.c.number, entries.c.tag)
_HEAD = _VERSIONS.order_by(entries.c.number.desc()).limit(1)
_LATEST_CLOCK = sql.select(sql.func.max(history.c.clock))
_RECEIPTS = sql.select(history.c.fingerprint, history.c.version).where(
    history.c.id == sql.bindparam("id")
)


class Log:
    """Any number of threads and processes may share a log. What a method wrote is on disk when it
    returns.

    `origin` names this site in the stamps of its deltas, and is by default the host's name.
    """

    def __init__(self, url: str | sql.URL, origin: str | None = None) -> None:
        self.database = Database(url, SCHEMA)
        self.origin = origin or socket.gethostname()
        with self.database.reading() as connection:
            if connection.execute(_HEAD).first():
                return
        with self.database.writing() as connection:
            if not connection.execute(_HEAD).first():
                first = Version(secrets.token_hex(4), 0, secrets.token_hex(4))
                connection.execute(entries.insert(), first._asdict())

    def append(self, delta: Delta, id: str | None = None) -> Version:
        """Apply a delta. A retry with the same `id` changes nothing and gets the same version.

        Its stamp is a hybrid logical clock: the time in microseconds, or if the log holds a stamp
        as late as that, the next after it. So it follows all that this site has seen.
        """
        id = secrets.token_hex(16) if id is None else id
        if not (0 < len(id) <= MAX_ID_LENGTH and id.isprintable()):
            raise InvalidInputError(f"a delta's id has 1 to {MAX_ID_LENGTH} printable characters")
        packed, fingerprint = PackedDelta.of(delta).to_bytes(), delta.fingerprint
        with self.database.writing() as connection:
            receipts = dict(connection.execute(_RECEIPTS, {"id": id}).all())
            if fingerprint in receipts:
                return Version.parse(receipts[fingerprint])
            if receipts:
                raise ConflictError(f"the id {id!r} was already used for a different delta")
            clock = max(time.time_ns() // 1000, (connection.scalar(_LATEST_CLOCK) or 0) + 1)
            version = add_entry(connection, packed)
            stamp = {"id": id, "fingerprint": fingerprint, "clock": clock, "origin": self.origin}
            connection.execute(history.insert(), stamp | {"version": str(version), "delta": packed})
            return version

    def publish(self, blobs: Mapping[str, bytes]) -> Version:
        """Replace models, by kind. A replica gets all of them in one update."""
        with self.database.writing() as connection:
            version = add_entry(connection, None)
            connection.execute(models.delete().where(models.c.kind.in_(blobs)))
            for kind, blob in blobs.items():
                row = {"kind": kind, "number": version.number, "model": blob}
                connection.execute(models.insert(), row)
            return version

    def head(self) -> Version:
        with self.database.reading() as connection:
            return Version(*connection.execute(_HEAD).one())

    def is_empty(self) -> bool:
        return self.head().number == 0

    def model(self, kind: str) -> bytes | None:
        with self.database.reading() as connection:
            query = sql.select(models.c.model).where(models.c.kind == kind)
            return connection.execute(query).scalar_one_or_none()

    def since(self, version: Version | None, kinds: Collection[str] | None = None) -> Update:
        """What a replica at `version` lacks, with the models of some kinds or by default of all.

        A version that this log does not hold is far behind, or else from another log or from a
        past that a restore undid. Either way the replica starts again from the snapshot.
        """
        with self.database.reading() as connection:
            head = Version(*connection.execute(_HEAD).one())
            published = sql.select(models.c.kind, models.c.model)
            if kinds is not None:
                published = published.where(models.c.kind.in_(kinds))
            if version and holds(connection, version):
                reset, start, changes = False, version.number, []
                published = published.where(models.c.number > start)
            elif snapshot := connection.execute(sql.select(snapshots)).first():
                reset, start, changes = True, snapshot.number, [snapshot.change]
            else:
                reset, start, changes = True, 0, []
            later = sql.select(entries.c.change).where(entries.c.number > start)
            changes += filter(None, connection.scalars(later.order_by(entries.c.number)))
            return Update(head, reset, changes, dict(connection.execute(published).all()))

    def replica(self, kinds: Collection[str] | None = None) -> Replica:
        """The knowledge base and its models, as of one version."""
        replica = Replica()
        replica.apply(self.since(None, kinds))
        return replica

    def load(self) -> KnowledgeBase:
        return self.replica(kinds=()).knowledge

    def close(self) -> None:
        self.database.close()


def add_entry(connection: sql.Connection, change: bytes | None) -> Version:
    """Write the log's next version, inside a writing transaction."""
    log, number, _ = connection.execute(_HEAD).one()
    version = Version(log, number + 1, secrets.token_hex(4))
    connection.execute(entries.insert(), version._asdict() | {"change": change})
    return version


def holds(connection: sql.Connection, version: Version) -> bool:
    stored = connection.execute(_VERSIONS.where(entries.c.number == version.number)).first()
    return stored is not None and Version(*stored) == version
