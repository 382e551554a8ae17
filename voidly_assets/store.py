"""Tables as Parquet files, queried through in-memory DuckDB so that no process locks another out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock

from voidly_assets.bundles import Bundles
from voidly_assets.database import connect, quoted
from voidly_assets.errors import InputError, Undeclared
from voidly_assets.files import replacing
from voidly_assets.folder import open_folder
from voidly_assets.journal import Journal
from voidly_assets.parquet import departures, write_rows
from voidly_assets.tables.declaration import Column, Table

if TYPE_CHECKING:
    import pandas as pd

    from voidly_assets.parquet import Rows

WHOLE = "all"
ALL_COLUMNS = "+all_columns"
READING = (duckdb.StatementType.SELECT, duckdb.StatementType.CREATE, duckdb.StatementType.MULTI)
"""What is created lives in memory, and a PIVOT is several statements in one."""
WRITING = (b"copy", b"export")
Parts = str | Collection[str] | None
"""One part, several, or all."""


@dataclass(frozen=True)
class Store:
    """A table is a folder of parts, so that assets which share a table never share a file."""

    data: Path
    """The data folder, whose `raw/` and `cache/` every run shares."""
    work: Path
    """Holds `records/`, `tables/`, `models/` and `published/`: the data folder, or a trial's workspace."""
    readable: Mapping[str, Collection[str] | None] | None = None
    """A step's view: by table, the parts that it may read, or None for all of them."""

    @classmethod
    def at(cls, folder: Path) -> Store:
        return cls(folder.parents[1] if open_folder(folder).trial else folder, folder)

    @property
    def is_trial(self) -> bool:
        return self.work != self.data

    @property
    def journal(self) -> Journal:
        return Journal(self.work / "records")

    @property
    def published(self) -> Path:
        return self.work / "published"

    def raw_file(self, sha256: str) -> Path:
        return self.data / "raw" / sha256[:2] / sha256

    def folder(self, table: Table) -> Path:
        return self.work / ("records" if table.record else "tables") / table.name

    def path(self, table: Table, part: str = WHOLE) -> Path:
        return self.folder(table) / f"{part}.parquet"

    def files(self, table: Table, part: Parts = None) -> list[Path]:
        parts = [part] if isinstance(part, str) else part
        if self.readable is not None:
            allowed = self.readable.get(table.name, ())
            if allowed is not None and not (allowed and set(parts or ()) <= set(allowed)):
                raise Undeclared(
                    f"{table.name}{f' ({part})' if part else ''} is not among the declared inputs"
                )
            parts = parts if parts is not None else allowed and sorted(allowed)
        if parts is None:
            return sorted(self.folder(table).glob("*.parquet"), key=str)
        return [path for name in parts if (path := self.path(table, name)).exists()]

    def bundles(self, table: Table) -> Bundles:
        return Bundles(self.work / "cache" / "records" / table.name, self.journal)

    def _files_to_query(self, table: Table, part: Parts = None) -> list[Path]:
        files = self.files(table, part)
        return self.bundles(table).instead_of(files) if table.record else files

    def write(self, table: Table, rows: Rows, part: str = WHOLE) -> None:
        """Replace one part of a table that is no record."""
        assert not table.record, "records are only ever added to"
        write_rows(table, rows, self.path(table, part))

    def write_all_columns(self, table: Table) -> None:
        """pandas takes a folder's columns from its first file, so that is an empty one with them all."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        folder = self.folder(table)
        with FileLock(folder / ".lock"), replacing(folder / ALL_COLUMNS) as partial:
            schemas = [pq.read_schema(path) for path in sorted(folder.glob("*.parquet"))]
            pq.write_table(pa.unify_schemas(schemas, promote_options="permissive").empty_table(), partial)

    def record(
        self, as_of: date | str, parts: Sequence[tuple[Table, str | None, Rows]], adopted: Sequence[Path] = ()
    ) -> None:
        """Add parts to records, all or none. One without a name gets its table's next number."""
        with self.journal.locked():
            names = [f"{path.parent.name}/{path.name}" for path in adopted]
            for table, part, rows in parts:
                names.append(f"{table.name}/{part or f'{self.next_number(table):06}'}.parquet")
                write_rows(table, rows, self.journal.pending(names[-1]))
                if problems := departures(table, self.journal.pending(names[-1])):
                    raise ValueError(f"this cannot be recorded: {'; '.join(problems)}")
            if names:
                self.journal.commit(as_of, names)

    def next_number(self, table: Table) -> int:
        return 1 + sum(name.startswith(f"{table.name}/") for name in self.journal.files())

    def clear(self, table: Table, part: str = WHOLE) -> None:
        self.write(table, [], part)

    def keep_only(self, table: Table, parts: Collection[str]) -> None:
        for path in self.files(table):
            if path.stem not in parts:
                path.unlink()

    def relation(
        self, table: Table, part: Parts = None, connection: duckdb.DuckDBPyConnection | None = None
    ) -> duckdb.DuckDBPyRelation:
        connection = connection or connect()
        if not (files := self._files_to_query(table, part)):
            return _no_rows(connection, table)
        with self._naming_damage(table):
            paths = [str(file) for file in files]
            rows = connection.read_parquet(
                paths, hive_partitioning=False, union_by_name=table.wide or table.record
            )
        if table.wide:
            return rows
        # What an earlier release stored lacks the columns that came later.
        known = set(rows.columns)
        return rows.project(", ".join(quoted(c.name) if c.name in known else _null(c) for c in table.columns))

    @contextmanager
    def _naming_damage(self, table: Table) -> Iterator[None]:
        try:
            yield
        except (duckdb.InvalidInputException, duckdb.IOException, ValueError) as error:
            found = self.journal.problems([table.name]) if table.record else []
            rebuilt = self.bundles(table).folder if table.record else self.folder(table)
            raise InputError("; ".join(found) or f"{rebuilt} is damaged, so delete it: {error}") from None

    def rows(self, table: Table, part: Parts = None) -> list[dict[str, Any]]:
        """For a small table that is no record: much quicker than a query."""
        import pyarrow.parquet as pq

        with self._naming_damage(table):
            return [
                row for file in self.files(table, part) for row in pq.ParquetFile(file).read().to_pylist()
            ]

    def read(self, table: Table, part: str | None = None, categories: Sequence[str] = ()) -> pd.DataFrame:
        """One part, or all of them. Days come back as `datetime64[us]`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        files = self.files(table, part)
        if not files and not table.record:
            what = table.name if part is None else f"{table.name} ({part})"
            raise InputError(f"{what} is not built yet: materialize the upstream assets first")
        with self._naming_damage(table):
            if table.record:
                rows = self.relation(table, part).to_arrow_table()
            else:
                parts = (
                    pq.ParquetFile(file, read_dictionary=[*table.categories, *categories]).read()
                    for file in files
                )
                rows = pa.concat_tables(parts, promote_options="permissive")
        days = {column.name for column in table.columns if column.type == "DATE"}
        fields = (
            field.with_type(pa.timestamp("us")) if field.name in days else field for field in rows.schema
        )
        frame = rows.cast(pa.schema(fields)).to_pandas()
        for name in table.categories:  # So that they sort as text does.
            frame[name] = frame[name].cat.reorder_categories(sorted(frame[name].cat.categories))
        return frame

    def connect(self, tables: Iterable[Table]) -> duckdb.DuckDBPyConnection:
        """A connection on which each of `tables` is a view."""
        connection = duckdb.connect().execute("SET enable_progress_bar = false")
        for table in tables:
            self.relation(table, connection=connection).create_view(table.name)
        return connection

    def query(self, sql: str, tables: Sequence[Table]) -> duckdb.DuckDBPyConnection:
        """Runs a user's query, which can reach no file but those of `tables`, and cannot write."""
        connection = self.connect(tables)
        statements = connection.extract_statements(sql)
        if not statements:
            raise InputError("the query is empty")
        writes = (
            kind == duckdb.token_type.keyword and sql.encode()[at : at + 6].lower().startswith(WRITING)
            for at, kind in duckdb.tokenize(sql)
        )
        if any(writes) or any(statement.type not in READING for statement in statements):
            raise InputError("a query can only read: redirect its output instead")
        paths = [path for table in tables for path in (*self.files(table), *self._files_to_query(table))]
        connection.execute("SET allowed_paths = ?", [list(map(str, paths))])
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        return connection.execute(sql)

    def problems(self, table: Table, parts: Collection[str]) -> list[str]:
        """Where what is stored departs from the declaration."""
        found = []
        for part in parts:
            path = self.path(table, part)
            found += departures(table, path) if path.exists() else [f"{table.name} ({part}) was not written"]
        return found


def _null(column: Column) -> str:
    return f"NULL::{column.type} AS {quoted(column.name)}"


def _no_rows(connection: duckdb.DuckDBPyConnection, table: Table) -> duckdb.DuckDBPyRelation:
    return connection.sql(f"SELECT {', '.join(map(_null, table.columns))} WHERE false")
