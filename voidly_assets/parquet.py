"""One Parquet file of a table: writing it in the declared types, and checking it against them."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from duckdb import DuckDBPyRelation

from voidly_assets.database import connect, quoted
from voidly_assets.files import replacing
from voidly_assets.tables.declaration import Table

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    Rows: TypeAlias = pd.DataFrame | list[pd.DataFrame] | DuckDBPyRelation


@cache
def _arrow_types() -> dict[str, pa.DataType]:
    import pyarrow as pa

    numbers = {"INTEGER": pa.int32(), "BIGINT": pa.int64(), "FLOAT": pa.float32(), "DOUBLE": pa.float64()}
    return numbers | {
        "VARCHAR": pa.string(),
        "BOOLEAN": pa.bool_(),
        "DATE": pa.date32(),
        "TIMESTAMP": pa.timestamp("us"),
    }


def _cast(values: pa.Array, declared: pa.DataType) -> pa.Array:
    """Text is stored as codes, so a category's is never spelled out on the way."""
    import pyarrow as pa

    stored = pa.dictionary(pa.int32(), declared) if declared == pa.string() else declared
    if values.null_count == len(values):
        return pa.nulls(len(values), stored)
    return (values if pa.types.is_dictionary(values.type) else values.cast(declared)).cast(stored)


def _declared(table: Table, frame: pd.DataFrame) -> pa.Table:
    import pyarrow as pa

    types = {column.name: _arrow_types()[column.type] for column in table.columns}
    columns = {}
    for name in types | dict.fromkeys(frame.columns if table.wide and len(frame) else ()):
        values = pa.array(frame[name] if len(frame) else [], from_pandas=True)
        columns[name] = _cast(values, types.get(name, values.type))
    return pa.table(columns)


def _as_arrow(table: Table, rows: pd.DataFrame | list[pd.DataFrame]) -> pa.Table:
    import pandas as pd
    import pyarrow as pa

    frames = (rows or [pd.DataFrame()]) if isinstance(rows, list) else [rows]
    # In one piece, so that the same rows always give the same bytes.
    return pa.concat_tables(_declared(table, frame) for frame in frames).combine_chunks()


def write_rows(table: Table, rows: Rows, path: Path) -> None:
    """NaN is stored as null. Arrow writes a frame in a third of DuckDB's time, but DuckDB's files are the
    smaller, which counts in a record."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with replacing(path) as partial:
        if isinstance(rows, DuckDBPyRelation):
            _write_relation(table, rows, partial)
        elif table.record:
            _write_relation(table, connect().from_arrow(_as_arrow(table, rows)), partial)
        else:
            arrow = _as_arrow(table, rows)
            repeating = [field.name for field in arrow.schema if not pa.types.is_floating(field.type)]
            pq.write_table(
                arrow,
                partial,
                row_group_size=2**17,
                use_dictionary=repeating,
                write_statistics=repeating,
                store_schema=False,
            )


def _write_relation(table: Table, rows: DuckDBPyRelation, path: Path) -> None:
    columns = [f"{quoted(c.name)}::{c.type} AS {quoted(c.name)}" for c in table.columns]
    if table.wide:
        columns += [quoted(name) for name in rows.columns if name not in table.names]
    rows.project(", ".join(columns)).write_parquet(
        str(path), compression="zstd" if table.record else "snappy"
    )


def departures(table: Table, path: Path) -> list[str]:
    """From the declared types, nulls and key."""
    import numpy as np
    import pyarrow.parquet as pq

    footer = pq.read_metadata(path)
    sql_types = {str(arrow): sql for sql, arrow in _arrow_types().items()} | {"large_string": "VARCHAR"}
    types = {
        field.name: sql_types.get(str(field.type), field.type) for field in footer.schema.to_arrow_schema()
    }
    if wrong := [column for column in table.columns if types.get(column.name) != column.type]:
        return [f"{table.name}.{c.name} is {types.get(c.name, 'missing')}, not {c.type}" for c in wrong]
    if not (total := footer.num_rows):
        return []
    required = [column.name for column in table.columns if not column.nullable]
    counts = [f"count({quoted(name)})" for name in required]
    counts.append(f"list(hash({', '.join(map(quoted, table.key))}))" if table.key else "[0]")
    query = f"SELECT {', '.join(counts)} FROM read_parquet(?, hive_partitioning = false)"
    *filled, keys = (value for (value,) in connect().sql(query, params=[str(path)]).to_arrow_table().columns)
    lacking = (name for name, count in zip(required, filled, strict=True) if count.as_py() < total)
    found = [f"{table.name}.{name} has nulls" for name in lacking]
    # Sorting takes under half the time of DuckDB's DISTINCT.
    if not np.diff(np.sort(keys.values)).all():
        found.append(f"{table.name} repeats a key ({', '.join(table.key)})")
    return found
