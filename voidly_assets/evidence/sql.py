"""Queries over a relation."""

from typing import cast

from duckdb import ConstantExpression, DuckDBPyRelation


def select(rows: DuckDBPyRelation, name: str, query: str) -> DuckDBPyRelation:
    """The result of `query`, in which `name` stands for `rows`."""
    return cast(DuckDBPyRelation, rows.query(name, query))


def literal(value: object) -> str:
    return str(ConstantExpression(str(value)))
