"""Numeric series by country and day: reading them, and what each said on a day."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from voidly_assets.countries import country_code
from voidly_assets.evidence import headers, values
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.decimals import MISSING, decimal_mark, decimal_parser, looks_numeric
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.paths import path_filters
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet, known_kind

SIGNAL_ROWS = pa.schema(
    {
        "name": pa.string(),
        "country": pa.string(),
        "day": pa.date32(),
        "value": pa.float64(),
        "known_at": pa.date32(),
    }
)
KEY = ["name", "country", "day", "known_at"]
FORM = Form(
    required={"day": ("day", "date", "week_ending", "week_end", "end_date", "datetime", "timestamp", "time")},
    optional={
        "country": headers.COUNTRY,
        "known_at": ("known_at", "published_at", "published", "release_date"),
        "name": ("signal", "indicator", "variable", "metric", "name"),
    },
    others=True,
)
Named = Sequence[tuple[str | pa.Array, pa.Array]]
"""Columns of values, each with its signal's name or with a name for every row."""


def read_signals(file: File, dropped: list[Unreadable]) -> pa.Table:
    tables = [SIGNAL_ROWS.empty_table()]
    for sheet in sheets(file, FORM):
        others = [name for name in sheet.names if name not in (*FORM.required, *FORM.optional)]
        if kind := known_kind(["date", "country", *others]):
            raise Unreadable(kind)
        countries, days = _countries(sheet, file), parse_days(sheet, "day", file)
        if "known_at" in sheet:
            known_at = parse_days(sheet, "known_at", file)
            sheet.reject((known_at < days).to_numpy(), "known_at is before the day")
        else:
            known_at = _known_on_the_day(days)
        columns = _columns(sheet, others, file, dropped)
        tables.append(signal_rows(sheet, countries, days, known_at, columns))
        dropped += sheet.dropped_rows()
    if (rows := pa.concat_tables(tables).to_pandas().drop_duplicates()).duplicated(KEY).any():
        raise Unreadable("its sheets give different values for the same signal, country and day")
    return pa.Table.from_pandas(rows, SIGNAL_ROWS, preserve_index=False)


def parse_days(sheet: Sheet, column: str, file: File) -> pd.Series:
    parse = values.time_parser(sheet.distinct(column), file.settings.date_order)
    return sheet.parse(column, lambda text: parse(text).date(), pa.date32()).to_pandas(date_as_object=False)


def _countries(sheet: Sheet, file: File) -> pa.Array | str:
    if "country" in sheet:
        return sheet.parse("country", country_code, pa.string())
    try:
        return country_code(path_filters(file.path)["country"])
    except (KeyError, ValueError):
        raise Unreadable("no country: add a country column, or put the file in a folder such as KE") from None


def _known_on_the_day(days: pd.Series) -> pd.Series:
    """A total that is dated by its period's first day would let a model read the rest of the period."""
    distinct = days.dropna().drop_duplicates().dt
    for period, starts in (("month", distinct.is_month_start), ("week", distinct.day_of_week == 0)):
        if len(starts) > 2 and starts.all():
            raise Unreadable(
                f"every date starts a {period}, whose value cannot be known until it ends: "
                f"date each row by its {period}'s last day, or add a known_at column"
            )
    return days


def _columns(sheet: Sheet, others: list[str], file: File, dropped: list[Unreadable]) -> Named:
    """A column of words, such as a region or a note, is no signal."""
    numeric = []
    for column in others:
        cells = pd.Series(sheet.texts(column)).value_counts()
        cells = cells[[not MISSING.fullmatch(text) for text in cells.index]]
        numbers = cells[[looks_numeric(text) for text in cells.index]].sum()
        if numbers > cells.sum() / 2:
            numeric.append(column)
        elif numbers:
            dropped.append(Unreadable(f"column {column} left out: most of its cells are not numbers"))
    if not numeric:
        raise Unreadable(f"no column of numbers beside the country and day, among: {', '.join(sheet.names)}")
    # Other formats store numbers as numbers, which reach us with a dot.
    fallback = file.settings.decimal_mark or (None if file.format == "csv" else ".")
    parse = decimal_parser(decimal_mark([sheet.distinct(column) for column in numeric]) or fallback)
    if "name" in sheet and "value" in numeric:
        return [(sheet.parse("name", signal_name, pa.string()), sheet.parse("value", parse, pa.float64()))]
    try:
        return [(signal_name(column), sheet.parse(column, parse, pa.float64())) for column in numeric]
    except ValueError as error:
        raise Unreadable(f"in the header: {error}") from None


def signal_name(text: str) -> str:
    """`Coût total` as `cout_total`, since it will name features and an asset."""
    name = values.identifier(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))
    if not name or not name.isascii():
        raise ValueError(f"{text!r} cannot name a signal: use Latin letters and digits")
    return name


def signal_rows(
    sheet: Sheet, countries: pa.Array | str, days: pd.Series, known_at: pd.Series, columns: Named
) -> pa.Table:
    """The sheet's usable values. Rows that contradict each other are marked unusable."""

    def cells(column: pa.Array | str) -> pd.Series | str:
        return column if isinstance(column, str) else column.to_pandas()

    shared = pd.DataFrame({"day": days, "known_at": known_at, "country": cells(countries)})
    parts = (shared.assign(name=cells(name), value=cells(numbers))[sheet.usable] for name, numbers in columns)
    rows = pd.concat(parts).dropna().astype({"name": "str", "country": "str"})
    disputed = rows.groupby(KEY)["value"].transform("nunique") > 1
    sheet.reject(
        np.isin(np.arange(len(sheet)), rows.index[disputed]),
        "another row has a different value for this country and day: give one row for each",
    )
    rows = rows[sheet.usable[rows.index]].drop_duplicates()
    return pa.Table.from_pandas(rows, SIGNAL_ROWS, preserve_index=False)


def as_published(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one signal's rows, the newest day's for each country and `known_at`: what a reader had then."""
    rows = rows.sort_values(["country", "known_at", "day"])
    newest = rows[rows["day"] == rows.groupby("country")["day"].cummax()]
    return newest.drop_duplicates(["country", "known_at"], keep="last")
