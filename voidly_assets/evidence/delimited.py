"""CSV files: the header is found by its names, which also shows the separator."""

import csv
from collections.abc import Iterator
from functools import cache
from itertools import islice

import duckdb

from voidly_assets.evidence.columns import from_query, from_rows
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import HEADER_WITHIN, Form, Sheet
from voidly_assets.evidence.sql import literal

SEPARATORS = ",;\t|"
Row = tuple[int, list[str]]


def read_csv(file: File, form: Form) -> Iterator[Sheet]:
    separator, skip, header = _header(file, form)
    places = form.locate(header)

    def body() -> Iterator[Row]:
        return _whole_rows(islice(_rows(file, separator, strict=True), skip, None), header)

    types = ", ".join(f"c{place}: 'VARCHAR'" for place in range(len(header)))
    source = f"""read_csv({literal(file.content)}, auto_detect = false, header = false, skip = {skip},
        delim = '{separator}', quote = '"', escape = '"', columns = {{{types}}}, compression = 'none',
        hive_partitioning = false, buffer_size = 4000000)"""
    try:
        columns = from_query(source, {name: f"c{place}" for name, place in places.items()})
    except duckdb.InvalidInputException:
        # Going row by row names the line at fault, or finds only untidiness, such as mixed line ends.
        columns = from_rows((row for _, row in body()), places)
    last = next((name for name, place in places.items() if place == len(header) - 1), None)
    lines = cache(lambda: [line for line, _ in body()])
    yield Sheet(columns, form, lines, open_column=last if file.ends_mid_line else None)


def _header(file: File, form: Form) -> tuple[str, int, list[str]]:
    seen = []
    for separator in SEPARATORS:
        for count, (_, row) in enumerate(islice(_rows(file, separator, strict=False), HEADER_WITHIN), 1):
            if not form.missing(row):
                return separator, count, row
            seen.append(row)
    raise form.refusal(seen)


def _rows(file: File, separator: str, strict: bool) -> Iterator[Row]:
    """Each row with the line on which it starts."""
    with file.content.open(encoding="utf-8-sig", newline="") as text:
        reader, line = csv.reader(text, delimiter=separator, strict=strict), 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise Unreadable(f"the row is cut off or badly quoted: {error}", line) from None


def _whole_rows(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    named = max(place for place, name in enumerate(header, 1) if name.strip())
    for line, row in rows:
        if len(row) < named and "".join(row).strip():
            raise Unreadable(f"the row is cut off: it has {len(row)} of {named} columns", line)
        if any(row[width:]):
            raise Unreadable(f"the row has {len(row)} columns, and the header {width}", line)
        if len(row) >= named:
            yield line, row
