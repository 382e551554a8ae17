"""The in-memory DuckDB database through which files are queried."""

from functools import cache
from typing import Any

import duckdb


def connect() -> duckdb.DuckDBPyConnection:
    """A private session on one in-memory database: starting a database each time would cost 10 ms."""
    session = _database().cursor()
    session.execute("SET enable_progress_bar = false")
    return session


@cache
def _database() -> duckdb.DuckDBPyConnection:
    # By default it keeps what a query has freed, up to hundreds of MB.
    thresholds = ("allocator_flush_threshold", "allocator_bulk_deallocation_flush_threshold")
    return duckdb.connect(config=dict.fromkeys(thresholds, "8MB"))


def as_dicts(rows: duckdb.DuckDBPyRelation) -> list[dict[str, Any]]:
    return [dict(zip(rows.columns, row, strict=True)) for row in rows.fetchall()]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
