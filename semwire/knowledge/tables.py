"""How the log lies in a database."""

import sqlalchemy as sql
from sqlalchemy import BigInteger, Column, LargeBinary, Text

from semwire.knowledge.database import Schema

SCHEMA = Schema("knowledge", 1, sql.MetaData())

_Number = BigInteger().with_variant(sql.Integer, "sqlite")  # SQLite's row ids have 64 bits.

entries = sql.Table(
    "log_entries",
    SCHEMA.tables,
    Column("number", _Number, primary_key=True, autoincrement=False),
    Column("log", Text, nullable=False),
    Column("tag", Text, nullable=False),
    Column("change", LargeBinary),
)
"""What replicas apply: one packed delta or none for each version, without gaps in `number`."""

snapshots = sql.Table(
    "log_snapshots",
    SCHEMA.tables,
    Column("number", _Number, primary_key=True, autoincrement=False),
    Column("change", LargeBinary, nullable=False),
)
"""At most one row: the entries up to `number`, as a single packed delta."""

models = sql.Table(
    "log_models",
    SCHEMA.tables,
    Column("kind", Text, primary_key=True),
    Column("number", _Number, nullable=False),
    Column("model", LargeBinary, nullable=False),
)
"""The latest model of each kind, and the version that published it."""

history = sql.Table(
    "log_history",
    SCHEMA.tables,
    Column("id", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("clock", BigInteger, nullable=False, index=True),
    Column("origin", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("delta", LargeBinary, nullable=False),
)
"""Every delta with its stamp: what a retry is checked against, and what sites exchange."""
