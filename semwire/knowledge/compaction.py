"""Keeps a log short. Both steps work from a copy, so writers wait only while it is stored."""

import sqlalchemy as sql

from semwire.facts import Fact
from semwire.knowledge.history import HAS_KEY, STAMP, Stamp, key_of
from semwire.knowledge.log import Log, holds
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.replica import Replica
from semwire.knowledge.tables import entries, history, snapshots

ENTRIES_KEPT = 10_000
"""A replica at most this many versions behind a snapshot still catches up without it."""

_SNAPSHOT_NUMBER = sql.select(sql.func.coalesce(sql.func.max(snapshots.c.number), 0))


def versions_since_snapshot(log: Log) -> int:
    with log.database.reading() as connection:
        number: int = connection.execute(_SNAPSHOT_NUMBER).scalar_one()
    return log.head().number - number


def take_snapshot(log: Log, replica: Replica, entries_kept: int = ENTRIES_KEPT) -> None:
    """Store a replica of the log as one change, and drop the old entries that this replaces."""
    assert replica.version is not None
    number, change = replica.version.number, PackedDelta.snapshot(replica.knowledge).to_bytes()
    with log.database.writing() as connection:
        if not holds(connection, replica.version):
            return
        if number > connection.execute(_SNAPSHOT_NUMBER).scalar_one():
            connection.execute(snapshots.delete())
            connection.execute(snapshots.insert(), {"number": number, "change": change})
        connection.execute(entries.delete().where(entries.c.number < number - entries_kept))


def prune_history(log: Log) -> None:
    """Strike from each delta the facts that a later one removes.

    Its stamp stays, so a retry still applies once. A fact's latest removal stays too, so an
    addition that arrives from another site, however late, still finds its place.
    """
    with log.database.reading() as connection:
        rows = connection.execute(sql.select(*STAMP, history.c.delta))
        packed = {Stamp(*stamp): blob for *stamp, blob in rows}
    removed: set[Fact] = set()
    pruned = []
    for stamp in sorted(packed, reverse=True):
        delta = PackedDelta.from_bytes(packed.pop(stamp)).unpacked()
        if not (removed.isdisjoint(delta.add) and removed.isdisjoint(delta.remove)):
            rest = PackedDelta.of(delta.without(removed)).to_bytes()
            pruned.append(key_of(stamp) | {"at": stamp.clock, "by": stamp.origin, "delta": rest})
        removed.update(delta.remove)
    if pruned:
        # A merge may have given a delta a later stamp since it was read.
        as_read = history.c.clock == sql.bindparam("at"), history.c.origin == sql.bindparam("by")
        with log.database.writing() as connection:
            connection.execute(history.update().where(HAS_KEY, *as_read), pruned)
