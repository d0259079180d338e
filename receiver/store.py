"""Received messages, on disk. Several receivers may share one store in PostgreSQL.

A message's `arrival` is the time in microseconds, nudged so that it only ever rises. Its
`position` is the arrival of its first attempt, so a retry keeps its place among the others.
"""

import hashlib
import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql
from pydantic import TypeAdapter
from pydantic_core import from_json

from semwire.api.messages import ArrivedFact, FactPage, FactQuery, ListedFact, Message
from semwire.api.reconstruction import Hyperedge
from semwire.errors import ConflictError, NotFoundError
from semwire.knowledge.database import Database, Schema

_SWEEP_MESSAGES = 100  # Deleted in one transaction, so that arrivals never wait long.

_tables = sql.MetaData()
_messages = sql.Table(
    "messages",
    _tables,
    sql.Column("position", sql.BigInteger, primary_key=True, autoincrement=False),
    sql.Column("id", sql.Text, nullable=False, unique=True),
    sql.Column("arrival", sql.BigInteger, nullable=False, unique=True),
    sql.Column("status", sql.Text, nullable=False),
    sql.Column("hyperedges", sql.Text, nullable=False),
)
_facts = sql.Table(
    "message_facts",
    _tables,
    sql.Column("position", sql.BigInteger, primary_key=True),
    sql.Column("place", sql.Integer, primary_key=True),
    sql.Column("body", sql.Text, nullable=False),
    sqlite_with_rowid=False,
)
# Which facts hold which relation or entity. A term is a hash, as a name may be too long to index.
_terms = sql.Table(
    "message_terms",
    _tables,
    sql.Column("term", sql.BigInteger, primary_key=True),
    sql.Column("position", sql.BigInteger, primary_key=True, index=True),
    sql.Column("place", sql.Integer, primary_key=True),
    sqlite_with_rowid=False,
)

_BY_ID = sql.select(_messages).where(_messages.c.id == sql.bindparam("id"))
_BODIES = (
    sql.select(_facts.c.body)
    .where(_facts.c.position == sql.bindparam("position"))
    .order_by(_facts.c.place)
)
_LATEST = sql.select(sql.func.coalesce(sql.func.max(_messages.c.arrival), 0))

_hyperedges = TypeAdapter(list[Hyperedge])


class MessageStore:
    """Its methods block, and any thread may call them."""

    def __init__(self, url: str | sql.URL) -> None:
        self._database = Database(url, Schema("messages", 1, _tables))

    def put(self, message: Message) -> bool:
        """Store a message durably, unless its id is delivered already. Say whether it was stored.

        A verified message is final. An unverified one gives way to the next attempt.
        """
        with self._database.writing() as connection:
            position = arrival = max(_now(), connection.execute(_LATEST).scalar_one() + 1)
            if earlier := connection.execute(_BY_ID, {"id": message.id}).first():
                if earlier.status == "verified":
                    _require_same(_read(connection, earlier), message)
                    return False
                position = earlier.position
                _delete(connection, [position])
            _insert(connection, message, position, arrival)
        return True

    def get(self, message_id: str) -> Message:
        with self._database.reading() as connection:
            if row := connection.execute(_BY_ID, {"id": message_id}).first():
                return _read(connection, row)
        raise NotFoundError(f"no message has the id {message_id!r}, or it has expired")

    def latest_arrival(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute(_LATEST).scalar_one())

    def arrived_after(self, arrival: int, limit: int) -> list[Message]:
        later = sql.select(_messages).where(_messages.c.arrival > arrival)
        with self._database.reading() as connection:
            rows = connection.execute(later.order_by(_messages.c.arrival).limit(limit)).all()
            return [_read(connection, row) for row in rows]

    def page(self, query: FactQuery) -> FactPage:
        """Facts in the order of their messages' positions, and within a message as sent."""
        with self._database.reading() as connection:
            rows = connection.execute(_matching(query).limit(query.limit + 1)).all()
        shown = rows[: query.limit]
        facts = [
            ListedFact(**from_json(row.body), message_id=row.id, index=row.place, status=row.status)
            for row in shown
        ]
        has_more = len(rows) > len(shown)
        return FactPage(
            facts=facts, next=f"{shown[-1].position}.{shown[-1].place}" if has_more else None
        )

    def expire(self, seconds: float) -> int:
        """Delete some of the messages that are older than this, and say how many."""
        old = sql.select(_messages.c.position).where(
            _messages.c.arrival < _now() - int(seconds * 1e6)
        )
        with self._database.writing() as connection:
            positions = connection.scalars(old.limit(_SWEEP_MESSAGES)).all()
            _delete(connection, positions)
        return len(positions)

    def close(self) -> None:
        self._database.close()


def _now() -> int:
    return time.time_ns() // 1000


def _term(kind: bytes, name: str) -> int:
    digest = hashlib.blake2b(name.encode(), digest_size=8, person=kind).digest()
    return int.from_bytes(digest, signed=True)


def _terms_of(fact: ArrivedFact) -> set[int]:
    entities = {_term(b"entity", name) for name in fact.entities if name}
    return entities | {_term(b"relation", fact.relation)}


def _insert(connection: sql.Connection, message: Message, position: int, arrival: int) -> None:
    summary = {
        "position": position,
        "id": message.id,
        "arrival": arrival,
        "status": message.status,
        "hyperedges": _hyperedges.dump_json(message.hyperedges).decode(),
    }
    facts = [
        {"position": position, "place": place, "body": fact.model_dump_json()}
        for place, fact in enumerate(message.facts)
    ]
    terms = [
        {"term": term, "position": position, "place": place}
        for place, fact in enumerate(message.facts)
        for term in _terms_of(fact)
    ]
    for table, rows in ((_messages, [summary]), (_facts, facts), (_terms, terms)):
        connection.execute(table.insert(), rows)


def _delete(connection: sql.Connection, positions: Sequence[int]) -> None:
    for table in (_messages, _facts, _terms):
        connection.execute(table.delete().where(table.c.position.in_(positions)))


def _read(connection: sql.Connection, row: sql.Row[Any]) -> Message:
    bodies = connection.scalars(_BODIES, {"position": row.position})
    return Message(
        id=row.id,
        status=row.status,
        arrival=row.arrival,
        facts=[ArrivedFact.model_validate_json(body) for body in bodies],
        hyperedges=_hyperedges.validate_json(row.hyperedges),
    )


def _require_same(stored: Message, retry: Message) -> None:
    """Refuse other facts under a delivered id. An unverified retry shows nothing either way."""
    same = [fact.decoded for fact in stored.facts] == [fact.decoded for fact in retry.facts]
    if retry.status == "verified" and not same:
        raise ConflictError(f"the id {retry.id!r} belongs to another message")


def _matching(query: FactQuery) -> sql.Select[Any]:
    select = sql.select(_facts, _messages.c.id, _messages.c.status).join(
        _messages, _messages.c.position == _facts.c.position
    )
    # The last table joined leads the search, so that a page reads only its own part of an index.
    leader: sql.FromClause = _facts
    for kind, name in ((b"relation", query.relation), (b"entity", query.entity)):
        if name:
            leader = _terms.alias()
            same_fact = (leader.c.position == _facts.c.position) & (
                leader.c.place == _facts.c.place
            )
            select = select.join(leader, same_fact).where(leader.c.term == _term(kind, name))
    if query.after:
        position, place = map(int, query.after.split("."))
        select = select.where(sql.tuple_(leader.c.position, leader.c.place) > (position, place))
    if prefix := query.message_prefix:
        select = select.where(sql.func.substr(_messages.c.id, 1, len(prefix)) == prefix)
    if query.verified_only:
        select = select.where(_messages.c.status == "verified")
    return select.order_by(leader.c.position, leader.c.place)
