"""What the readers of measurements share: the columns that they all produce."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from voidly_assets.countries import country_code
from voidly_assets.evidence import values
from voidly_assets.evidence.columns import TEXT
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.paths import path_filters
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet

COUNTS = pa.schema(
    {
        "source": TEXT,
        "country": TEXT,
        "day": pa.date32(),
        "hour": pa.int8(),
        "test": TEXT,
        "category": TEXT,
        "domain": TEXT,
        "asn": pa.uint32(),
        "method": TEXT,
        "part": TEXT,  # Which of a domain's URLs or single results this is, where the file tells them apart.
        "filtered_by": TEXT,
        "measured": pa.int64(),
        "blocked": pa.int64(),
        "inconclusive": pa.int64(),
        # Among these columns, the file speaks only for the values that it names; among the others, for all.
        "speaks_for": TEXT,
        "sheet": pa.int16(),
    }
)
SLICES = ("category", "domain", "asn", "method")
_NOWHERE = ("ZZ", "EU", "AP")  # What geolocation gives when it finds no country.
_PARSERS: dict[str, Callable[[str], Any]] = {
    "source": values.name,
    "country": lambda text: None if text.upper() in _NOWHERE else country_code(text),
    "test": lambda text: values.identifier(text) or None,
    "category": str.upper,
    "domain": values.host,
    "asn": values.asn,
    "method": lambda text: "" if text.lower() in ("false", "none") else text.lower(),
}


def dimensions(sheet: Sheet, file: File, blank_is_total: bool = False) -> dict[str, Any]:
    """The columns that say what was counted, each from the sheet or else from the path."""
    filters = path_filters(file.path)
    found: dict[str, Any] = {"filtered_by": "+".join(name for name in SLICES if name in filters)}
    for name, parser in _PARSERS.items():
        if name in sheet:
            optional = blank_is_total and name in SLICES
            kind = pa.uint32() if name == "asn" else pa.string()
            found[name] = sheet.parse(name, _or_null(parser) if optional else parser, kind)
        elif name in filters:
            found[name] = _from_path(name, filters[name], parser)
    if "country" not in found:
        raise Unreadable("no country: add a probe_cc column, or put the file in a folder such as probe_cc=IR")
    return found | _periods(sheet, file)


def _or_null(parser: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: parser(text) if text else None


def _from_path(name: str, text: str, parser: Callable[[str], Any]) -> Any:
    first, *others = text.split(",")
    if others and name != "domain":  # Several domains are one site's hosts, and the first names it.
        raise Unreadable(f"the path gives several values for {name} ({text}), and no column tells them apart")
    try:
        return parser(first)
    except ValueError as error:
        raise Unreadable(f"in the path: {error}") from None


def _periods(sheet: Sheet, file: File) -> dict[str, Any]:
    parse = values.time_parser(sheet.distinct("day"), file.settings.date_order)
    if "day" not in sheet:
        if "day" not in (filters := path_filters(file.path)):
            raise Unreadable("no column named measurement_start_day: export with that as an axis")
        return {"day": _from_path("day", filters["day"], lambda text: parse(text).date())}
    times: dict[str, datetime] = {}
    days = sheet.parse("day", lambda text: times.setdefault(text, parse(text)).date(), pa.date32())
    # Midnights alone are days, except for one by itself in OONI's spelling of an hour.
    first_hour_only = len(times) == 1 and next(iter(times)).endswith("T00:00:00Z")
    if not first_hour_only and not any(time.hour or time.minute for time in times.values()):
        return {"day": days}
    return {"day": days, "hour": sheet.parse("day", lambda text: parse(text).hour, pa.int8())}


def numbers(sheet: Sheet, name: str) -> np.ndarray:
    return np.asarray(sheet.parse(name, values.count, pa.int64()).fill_null(0))


def count_table(columns: Mapping[str, Any], wanted: np.ndarray, speaks_for: Collection[str] = ()) -> pa.Table:
    """Arrays, and single values to repeat, as the wanted rows of `COUNTS`, less those from nowhere."""
    given = {"speaks_for": "+".join(speaks_for), "sheet": 0, **columns}
    table = pa.table([_column(given.get(f.name), f.type, len(wanted)) for f in COUNTS], schema=COUNTS)
    if table["country"].null_count:
        wanted = wanted & np.asarray(table["country"].is_valid())
    return table if wanted.all() else table.filter(wanted)


def _column(value: Any, kind: pa.DataType, size: int) -> Any:
    if isinstance(value, pa.Array | np.ndarray):
        return value
    if value is None:
        return pa.nulls(size, kind)
    if kind == TEXT:
        return pa.DictionaryArray.from_arrays(np.zeros(size, np.int32), [value], safe=False)
    return pa.repeat(pa.scalar(value, kind), size)


def read_counts(
    file: File, form: Form, counts: Callable[[Sheet, File], pa.Table], dropped: list[Unreadable]
) -> pa.Table:
    """The counts of each sheet, numbered, since one may repeat another."""
    at = COUNTS.get_field_index("sheet")
    tables = []
    for number, sheet in enumerate(sheets(file, form)):
        table = counts(sheet, file)
        dropped += sheet.dropped_rows()
        tables.append(table.set_column(at, "sheet", _column(number, pa.int16(), len(table))))
    return pa.concat_tables(tables) if tables else COUNTS.empty_table()
