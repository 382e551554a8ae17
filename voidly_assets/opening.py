"""Opening a data folder, or a trial's workspace, to read it. The quick commands import nothing heavier."""

from pathlib import Path

import duckdb

from voidly_assets.errors import InputError
from voidly_assets.folder import FORMAT, open_folder
from voidly_assets.store import Store
from voidly_assets.tables import all_tables


def open_store(data: Path) -> Store:
    """An older folder is first brought to today's format."""
    folder = open_folder(data)
    if not (data / "folder.json").exists() and not (data / "records").exists():
        raise InputError(f"{data} holds no run yet: start with `voidly run`, or name another with --data")
    if folder.format < FORMAT:
        from voidly_assets.pipeline.migration import migrate

        migrate(data)
    return Store.at(data.resolve())


def run_query(store: Store, query: str) -> duckdb.DuckDBPyConnection:
    """With every table as a view."""
    lowered = query.lower()
    # Binding a view opens its files, so bind only those named, unless the query is about the catalogue.
    tables = [table for table in all_tables() if table.name in lowered]
    about_tables = not tables or any(word in lowered for word in ("information_schema", "duckdb_", "show"))
    return store.query(query, all_tables() if about_tables else tables)
