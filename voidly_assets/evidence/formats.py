"""CSV, Parquet, workbooks and JSON, as sheets of text."""

import csv
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

import duckdb
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from voidly_assets.evidence.containers import File
from voidly_assets.evidence.documents import records
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet, encoded
from voidly_assets.evidence.sql import literal
from voidly_assets.store import quoted

HEADER_WITHIN = 50  # Rows, to allow for titles and notes above it.
SEPARATORS = ",;\t|"
_thread = threading.local()


def sheets(file: File, form: Form) -> list[Sheet]:
    """Every table in the file that has the form's columns and at least one row."""
    read = {"csv": _csv, "parquet": _parquet, "workbook": _workbook, "json": _json}[file.format]
    return [sheet for sheet in read(file, form) if len(sheet)]


def _csv(file: File, form: Form) -> Iterator[Sheet]:
    separator, skip, header = _csv_header(file, form)

    @cache
    def lines() -> list[int]:
        return [line for line, row in islice(_csv_rows(file, separator), skip, None) if row]

    types = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(header)))
    source = f"""read_csv({literal(file.content)}, auto_detect = false, header = false, skip = {skip},
        delim = '{separator}', quote = '"', escape = '"', columns = {{{types}}}, compression = 'none',
        hive_partitioning = false, buffer_size = 4000000)"""
    try:
        columns = _query(source, {name: f"c{place}" for name, place in form.locate(header).items()})
    except duckdb.InvalidInputException as error:
        raise _csv_fault(file, separator, skip, len(header), error) from None
    yield Sheet(columns, form, lines)


def _csv_rows(file: File, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts. Only headers and faults are read this slow way."""
    with file.content.open(encoding="utf-8-sig", newline="") as text:
        reader, line = csv.reader(text, delimiter=separator), 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise Unreadable(f"not a CSV file: {error}", line) from None


def _csv_header(file: File, form: Form) -> tuple[str, int, list[str]]:
    seen = []
    for separator in SEPARATORS:
        for rows, (_, row) in enumerate(islice(_csv_rows(file, separator), HEADER_WITHIN), 1):
            if not form.missing(row):
                return separator, rows, row
            seen.append(row)
    raise form.refusal(seen)


def _csv_fault(file: File, separator: str, skip: int, width: int, error: Exception) -> Unreadable:
    for line, row in islice(_csv_rows(file, separator), skip, None):
        if row and len(row) < width:
            return Unreadable(f"the row is cut off: it has {len(row)} of {width} columns", line)
        if any(row[width:]):
            return Unreadable(f"the row has {len(row)} columns, and the header {width}", line)
    number = re.search(r"Line: (\d+)", str(error))
    cause = re.split(r"\n\s*Possible", str(error))[0].strip().splitlines()[-1]
    return Unreadable(f"not a well-formed CSV file: {cause[:200]}", int(number[1]) if number else None)


def _parquet(file: File, form: Form) -> Iterator[Sheet]:
    source = f"read_parquet({literal(file.content)}, hive_partitioning = false)"
    try:
        header = _connection().sql(f"FROM {source}").columns
        if form.missing(header):
            raise form.refusal([header])
        columns = _query(source, {name: quoted(header[at]) for name, at in form.locate(header).items()})
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].replace(str(file.content), file.path)
        raise Unreadable(f"the Parquet file is damaged or cut off: {cause}") from None
    yield Sheet(columns, form, lambda: None)


def _workbook(file: File, form: Form) -> Iterator[Sheet]:
    file.must_fit_in_memory()
    try:
        with file.content.open("rb") as content:
            book = CalamineWorkbook.from_filelike(content)
        grids = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except CalamineError as error:
        raise Unreadable(f"not a readable workbook (unzip an archive first): {error}") from None
    found = [sheet for name, grid in grids.items() if (sheet := _worksheet(name, grid, form)) is not None]
    if not found:
        raise form.refusal(row for grid in grids.values() for row in grid[:HEADER_WITHIN])
    yield from found


def _worksheet(name: str, grid: Sequence[Sequence[Any]], form: Form) -> Sheet | None:
    top = next((n for n, row in enumerate(grid[:HEADER_WITHIN], 1) if not form.missing(row)), None)
    if top is None:
        return None
    places = form.locate(grid[top - 1])
    columns = {column: _cells([row[at] for row in grid[top:]]) for column, at in places.items()}
    return Sheet(columns, form, lambda: range(top + 1, len(grid) + 1), name)


def _json(file: File, form: Form) -> Iterator[Sheet]:
    rows = [form.flatten(record) for record in records(file)]
    if not rows:
        return
    header = list(dict.fromkeys(key for keys in dict.fromkeys(map(tuple, rows)) for key in keys))
    if form.missing(header):
        raise form.refusal([header])
    places = form.locate(header)
    columns = {name: _cells([row.get(header[at]) for row in rows]) for name, at in places.items()}
    yield Sheet(columns, form, lambda: None)


def _cells(cells: Sequence[Any]) -> pa.DictionaryArray:
    return encoded(pa.array([cell if type(cell) is str else _text(cell) for cell in cells], pa.string()))


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return ";".join(map(_text, cell))
    if isinstance(cell, float):
        # Never three decimals, which would read as a group of thousands.
        return str(int(cell)) if cell.is_integer() else f"{cell:f}"
    return "" if cell is None else str(cell)


def _query(source: str, columns: Mapping[str, str]) -> dict[str, pa.DictionaryArray]:
    """Encoded batch by batch, so that a large file is never in memory as text."""
    texts = ", ".join(f"{column}::VARCHAR" for column in columns.values())
    reader = _connection().sql(f"SELECT {texts} FROM {source}").to_arrow_reader(250_000)
    try:
        batches = [[encoded(column) for column in batch.columns] for batch in reader]
    except (OSError, pa.ArrowException) as error:  # Arrow's wrapping of a fault that DuckDB meets late.
        raise duckdb.InvalidInputException(str(error)) from None
    kind = pa.dictionary(pa.int32(), pa.string())
    return {
        name: pa.chunked_array([batch[at] for batch in batches], kind).combine_chunks()
        for at, name in enumerate(columns)
    }


def _connection() -> duckdb.DuckDBPyConnection:
    """One for each thread: opening a connection costs more than reading a small file."""
    if not hasattr(_thread, "connection"):
        _thread.connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection: duckdb.DuckDBPyConnection = _thread.connection
    return connection
