"""CSV, Parquet, workbooks and JSON, as sheets of text."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

import duckdb
from python_calamine import CalamineError, CalamineWorkbook

from voidly_assets.database import connect, quoted
from voidly_assets.evidence.columns import from_query, from_rows
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.delimited import read_csv
from voidly_assets.evidence.documents import longest_list, records
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import HEADER_WITHIN, Form, Sheet, known_kind
from voidly_assets.evidence.sql import literal

KEYS_WITHIN = 50_000  # Records whose keys make a JSON file's header.


def sheets(file: File, form: Form) -> list[Sheet]:
    """Every table in the file that has the form's columns and at least one row."""
    read = {"csv": read_csv, "parquet": _parquet, "workbook": _workbook, "json": _json}[file.format]
    return [sheet for sheet in read(file, form.with_headers(file.settings.columns)) if len(sheet)]


def _parquet(file: File, form: Form) -> Iterator[Sheet]:
    source = f"read_parquet({literal(file.content)}, hive_partitioning = false)"
    try:
        header = connect().sql(f"FROM {source}").columns
        if form.missing(header):
            raise form.refusal([header])
        columns = from_query(source, {name: quoted(header[at]) for name, at in form.locate(header).items()})
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].replace(str(file.content), file.path)
        raise Unreadable(f"the Parquet file is damaged or cut off: {cause}") from None
    yield Sheet(columns, form, lambda: None)


def _workbook(file: File, form: Form) -> Iterator[Sheet]:
    file.must_fit_in_memory()
    try:
        with file.content.open("rb") as content:
            book = CalamineWorkbook.from_filelike(content)
        grids = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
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
    columns = from_rows(grid[top:], form.locate(grid[top - 1]))
    return Sheet(columns, form, lambda: range(top + 1, len(grid) + 1), name)


def _json(file: File, form: Form) -> Iterator[Sheet]:
    rows = map(form.flatten, records(file))
    opening = list(islice(rows, KEYS_WITHIN))
    if len(opening) == 1 and form.missing(opening[0]) and not known_kind(opening[0]):
        opening = list(map(form.flatten, longest_list(opening[0]))) or opening
    if opening:
        header = list(dict.fromkeys(key for keys in dict.fromkeys(map(tuple, opening)) for key in keys))
        if form.missing(header):
            raise form.refusal([header])
        keys = {name: header[at] for name, at in form.locate(header).items()}
        cells = (list(map(row.get, keys.values())) for row in chain(opening, rows))
        yield Sheet(from_rows(cells, {name: at for at, name in enumerate(keys)}), form, lambda: None)
