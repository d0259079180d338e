"""A log's stamped deltas: what one site shows another, and how it takes in what it missed."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sql

from semwire.errors import FormatError, InvalidInputError
from semwire.facts import Fact, checked_name
from semwire.knowledge.delta import Delta, correction, fold
from semwire.knowledge.log import Log, add_entry
from semwire.knowledge.packed import PackedDelta
from semwire.knowledge.tables import history

END_OF_TIME = 1 << 62
_LATEST_CLOCK = 1 << 57  # In the year 6536, which leaves room for later stamps.
_BYTES_AT_ONCE = 1 << 24


class Stamp(NamedTuple):
    """Names a delta, and sorts into the order that all sites agree on."""

    clock: int
    origin: str
    id: str
    fingerprint: str

    @property
    def key(self) -> tuple[str, str]:
        """A delta that two sites were both given has one key. Its later stamp stands."""
        return self.id, self.fingerprint


class Span(NamedTuple):
    """The clock readings from `start` up to, but not including, `end`."""

    start: int = 0
    end: int = END_OF_TIME


def summary_of(stamps: Iterable[Stamp]) -> bytes:
    return hashlib.sha256(json.dumps(sorted(stamps)).encode()).digest()[:16]


STAMP = (history.c.clock, history.c.origin, history.c.id, history.c.fingerprint)
HAS_KEY = (history.c.id == sql.bindparam("key_id")) & (
    history.c.fingerprint == sql.bindparam("key_fingerprint")
)


def key_of(stamp: Stamp) -> dict[str, str]:
    """The parameters of `HAS_KEY`."""
    return {"key_id": stamp.id, "key_fingerprint": stamp.fingerprint}


class History:
    """One side of an exchange between sites (see `exchange.Site`)."""

    def __init__(self, log: Log) -> None:
        self._database = log.database

    def stamps(self, spans: Sequence[Span]) -> list[Stamp]:
        with self._database.reading() as connection:
            return sorted(stamp for span in spans for stamp in _stamps_in(connection, span))

    def summaries(self, spans: Sequence[Span]) -> list[bytes]:
        with self._database.reading() as connection:
            return [summary_of(_stamps_in(connection, span)) for span in spans]

    def latest(self, count: int) -> list[tuple[Stamp, str, PackedDelta]]:
        """The newest deltas first, each with its stamp and the version that first held it."""
        query = sql.select(*STAMP, history.c.version, history.c.delta)
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(history.c.clock.desc()).limit(count))
            return [
                (Stamp(*stamp), version, PackedDelta.from_bytes(packed))
                for *stamp, version, packed in rows
            ]

    def fetch(self, stamps: Sequence[Stamp]) -> dict[Stamp, bytes]:
        """The packed deltas for as many of these stamps, from the first, as make a fair load.

        Each comes under the stamp that it has now.
        """
        query = sql.select(*STAMP, history.c.delta).where(HAS_KEY)
        packed, size = {}, 0
        with self._database.reading() as connection:
            for stamp in stamps:
                for *current, blob in connection.execute(query, key_of(stamp)):
                    packed[Stamp(*current)] = blob
                    size += len(blob)
                if size > _BYTES_AT_ONCE:
                    break
        return packed

    def merge(self, packed: Mapping[Stamp, bytes]) -> None:
        """Take in deltas from another site, as if each had arrived at the time of its stamp.

        It costs time in proportion to the deltas stamped since the oldest of them.
        """
        offered = {stamp: _checked(stamp, blob) for stamp, blob in packed.items()}
        with self._database.writing(lengthy=True) as connection:
            news, replaced = _news_among(connection, offered)
            if not news:
                return
            start = min(stamp.clock for stamp in chain(news, replaced.values()))
            tail = _deltas_since(connection, start)
            done = _in_order(tail)
            for stamp, earlier in replaced.items():
                news[stamp] |= tail.pop(earlier)
                connection.execute(history.delete().where(HAS_KEY), key_of(earlier))
            change = correction(done, _in_order(tail | news))
            version = str(add_entry(connection, PackedDelta.of(change).to_bytes()))
            rows = [
                stamp._asdict() | {"version": version, "delta": PackedDelta.of(delta).to_bytes()}
                for stamp, delta in news.items()
            ]
            connection.execute(history.insert(), rows)


def _stamps_in(connection: sql.Connection, span: Span) -> list[Stamp]:
    query = sql.select(*STAMP).where(history.c.clock >= span.start, history.c.clock < span.end)
    return [Stamp(*row) for row in connection.execute(query)]


def _deltas_since(connection: sql.Connection, clock: int) -> dict[Stamp, Delta]:
    rows = connection.execute(sql.select(*STAMP, history.c.delta).where(history.c.clock >= clock))
    return {Stamp(*stamp): PackedDelta.from_bytes(packed).unpacked() for *stamp, packed in rows}


def _news_among(
    connection: sql.Connection, offered: Mapping[Stamp, Delta]
) -> tuple[dict[Stamp, Delta], dict[Stamp, Stamp]]:
    """The offers that are new or stamped later than the copy held, and the stamps they replace."""
    news, replaced = {}, {}
    query = sql.select(*STAMP).where(HAS_KEY)
    for stamp in {stamp.key: stamp for stamp in sorted(offered)}.values():
        row = connection.execute(query, key_of(stamp)).first()
        if row is None or Stamp(*row) < stamp:
            news[stamp] = offered[stamp]
            if row is not None:
                replaced[stamp] = Stamp(*row)
    return news, replaced


def _in_order(deltas: Mapping[Stamp, Delta]) -> Delta:
    return fold(deltas[stamp] for stamp in sorted(deltas))


def _checked(stamp: Stamp, packed: bytes) -> Delta:
    """Unpack a delta from outside, which must not be able to stop the replicas that apply it."""
    try:
        if not 0 <= stamp.clock < _LATEST_CLOCK:
            raise InvalidInputError("its clock is out of range")
        delta = PackedDelta.from_bytes(packed).unpacked()
        for fact in chain(delta.add, delta.remove):
            Fact.checked(*fact)
        labels = chain(delta.aliases, delta.aliases.values(), *delta.roles.values())
        relations = (relation.name for relation in chain(delta.relations, delta.roles))
        for name in chain(stamp[1:], delta.names, relations, filter(None, labels)):
            checked_name(name)
    except (FormatError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InvalidInputError(f"the delta {stamp.id[:60]!r} is malformed: {error}") from error
    return delta
