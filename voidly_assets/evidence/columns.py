"""Columns of text, dictionary-encoded batch by batch so that a large file is never in memory as text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voidly_assets.database import connect

TEXT = pa.dictionary(pa.int32(), pa.string())
BATCH = 250_000
Columns = dict[str, pa.DictionaryArray]


def from_query(source: str, columns: Mapping[str, str]) -> Columns:
    texts = ", ".join(f"{column}::VARCHAR" for column in columns.values())
    reader = connect().sql(f"SELECT {texts} FROM {source}").to_arrow_reader(BATCH)
    try:
        return _encoded(columns, (batch.columns for batch in reader))
    except (OSError, pa.ArrowException) as error:  # Arrow's wrapping of a fault that DuckDB meets late.
        raise duckdb.InvalidInputException(str(error)) from None


def from_rows(rows: Iterable[Sequence[Any]], places: Mapping[str, int]) -> Columns:
    remaining = iter(rows)
    batches = iter(lambda: list(islice(remaining, BATCH)), [])
    return _encoded(
        places, ([_texts(row[at] for row in batch) for at in places.values()] for batch in batches)
    )


def _encoded(names: Collection[str], batches: Iterable[Sequence[pa.Array]]) -> Columns:
    coded = [[pc.fill_null(texts, "").dictionary_encode() for texts in batch] for batch in batches]
    # Popping frees each column's pieces as soon as they are joined.
    return {
        name: pa.chunked_array([batch.pop(0) for batch in coded], TEXT).combine_chunks() for name in names
    }


def _texts(cells: Iterable[Any]) -> pa.Array:
    return pa.array([cell if type(cell) is str else _text(cell) for cell in cells], pa.string())


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return ";".join(map(_text, cell))
    if isinstance(cell, float):
        if cell.is_integer():
            return str(int(cell))
        # Less a formula's rounding error, and never with three decimals, which would read as thousands.
        digits = np.format_float_positional(float(f"{cell:.13g}"))
        return digits.ljust(digits.find(".") + 5, "0") if "." in digits else digits
    return "" if cell is None else str(cell)
