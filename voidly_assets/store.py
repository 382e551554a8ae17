"""Tables as Parquet files, queried through in-memory DuckDB so that no process locks another out."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from voidly_assets.errors import InputError
from voidly_assets.files import replacing
from voidly_assets.tables.declaration import Table

if TYPE_CHECKING:
    import pandas as pd

WHOLE = "all"
Parts = str | Collection[str] | None
"""One part, several, or all."""


def connect() -> duckdb.DuckDBPyConnection:
    """A private session on one in-memory database: starting a database each time would cost 10 ms."""
    session = _database().cursor()
    session.execute("SET enable_progress_bar = false")
    return session


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect()


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Store:
    """A table is a folder of parts, so that assets which share a table never share a file."""

    data: Path
    """The data folder, which holds what must last: `raw/` and `records/`."""
    work: Path
    """Holds what a run can rebuild: `tables/`, `models/` and `published/`. Usually the data folder too."""

    @property
    def published(self) -> Path:
        return self.work / "published"

    def raw_file(self, sha256: str) -> Path:
        return self.data / "raw" / sha256[:2] / sha256

    def folder(self, table: Table) -> Path:
        return (self.data / "records" if table.record else self.work / "tables") / table.name

    def path(self, table: Table, part: str = WHOLE) -> Path:
        return self.folder(table) / f"{part}.parquet"

    def files(self, table: Table, part: Parts = None) -> list[Path]:
        if part is None:
            return sorted(self.folder(table).glob("*.parquet"))
        paths = (self.path(table, name) for name in ([part] if isinstance(part, str) else part))
        return [path for path in paths if path.exists()]

    def write(self, table: Table, rows: pd.DataFrame | duckdb.DuckDBPyRelation, part: str = WHOLE) -> None:
        """Replace one part, casting to the declared types. NaN is stored as null."""
        if not isinstance(rows, duckdb.DuckDBPyRelation):
            import pyarrow as pa

            # By way of Arrow, as DuckDB would make a Python object of every string in a frame.
            arrow = pa.Table.from_pandas(rows, preserve_index=False, nthreads=1)
            rows = connect().from_arrow(arrow) if len(rows) else _no_rows(connect(), table)
        columns = [f"{quoted(c.name)}::{c.type} AS {quoted(c.name)}" for c in table.columns]
        if table.wide:
            columns += [quoted(name) for name in rows.columns if name not in table.names]
        with replacing(self.path(table, part)) as partial:
            rows.project(", ".join(columns)).write_parquet(str(partial))

    def clear(self, table: Table, part: str = WHOLE) -> None:
        self.write(table, _no_rows(connect(), table), part)

    def keep_only(self, table: Table, parts: Collection[str]) -> None:
        for path in self.files(table):
            if path.stem not in parts:
                path.unlink()

    def relation(
        self, table: Table, part: Parts = None, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyRelation:
        connection = connection or connect()
        if files := self.files(table, part):
            paths = [str(file) for file in files]
            return connection.read_parquet(paths, hive_partitioning=False, union_by_name=table.wide)
        return _no_rows(connection, table)

    def read(self, table: Table, part: str | None = None) -> pd.DataFrame:
        """One part, or all of them. Days come back as `datetime64[us]`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        files = self.files(table, part)
        if not files and not table.record:
            what = table.name if part is None else f"{table.name} ({part})"
            raise InputError(f"{what} is not built yet: materialize the upstream assets first")
        rows = pq.read_table(files, partitioning=None) if files else self.relation(table).to_arrow_table()
        days = {column.name: "datetime64[us]" for column in table.columns if column.type == "DATE"}
        return pa.table(rows).to_pandas(date_as_object=False).astype(days)

    def connect(self, tables: Iterable[Table]) -> duckdb.DuckDBPyConnection:
        """A connection on which each of `tables` is a view."""
        connection = duckdb.connect().execute("SET enable_progress_bar = false")
        for table in tables:
            self.relation(table, connection=connection).create_view(table.name)
        return connection

    def problems(self, table: Table, parts: Collection[str]) -> list[str]:
        """Where what is stored departs from the declaration."""
        found = []
        required = [column.name for column in table.columns if not column.nullable]
        counts = ["count(*)", *(f"count({quoted(name)})" for name in required)]
        counts.append(
            f"count(DISTINCT hash({', '.join(map(quoted, table.key))}))" if table.key else "count(*)"
        )
        connection = connect()
        for part in parts:
            if not self.files(table, part):
                found.append(f"{table.name} ({part}) was not written")
                continue
            rows = self.relation(table, part, connection)
            types = dict(zip(rows.columns, map(str, rows.types), strict=True))
            if wrong := [column for column in table.columns if types.get(column.name) != column.type]:
                found += [
                    f"{table.name}.{c.name} is {types.get(c.name, 'missing')}, not {c.type}" for c in wrong
                ]
                continue
            total, *filled, distinct = rows.aggregate(", ".join(counts)).fetchall()[0]
            found += [
                f"{table.name}.{c} has nulls" for c, n in zip(required, filled, strict=True) if n < total
            ]
            if distinct < total:
                found.append(f"{table.name} repeats a key ({', '.join(table.key)})")
        return found


def _no_rows(connection: duckdb.DuckDBPyConnection, table: Table) -> duckdb.DuckDBPyRelation:
    columns = ", ".join(f"NULL::{column.type} AS {quoted(column.name)}" for column in table.columns)
    return connection.sql(f"SELECT {columns} WHERE false")
