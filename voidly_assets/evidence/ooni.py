"""Exports of OONI's aggregation API."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from voidly_assets.evidence.containers import File
from voidly_assets.evidence.counts import (
    SLICES,
    count_table,
    dimensions,
    numbers,
    path_filters,
    stacked,
)
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet

OONI = "ooni"
WEB = "web_connectivity"
FORM = Form(
    required={
        "day": ("measurement_start_day", "day", "date"),
        **{
            name: (name,)
            for name in ("measurement_count", "anomaly_count", "confirmed_count", "failure_count")
        },
    },
    optional={
        "ok_count": ("ok_count",),
        "country": ("probe_cc", "country_code", "cc", "country"),
        "test": ("test_name", "test"),
        "category": ("category_code",),
        "domain": ("domain", "input"),
        "input": ("input",),
        "asn": ("probe_asn", "asn"),
        "method": ("blocking_type",),
    },
)


def read_ooni(file: File) -> pa.Table:
    if not file.content.stat().st_size:  # The API's CSV reply when nothing was measured.
        return stacked([])
    return stacked(_counts(sheet, file) for sheet in sheets(file, FORM))


def _counts(sheet: Sheet, file: File) -> pa.Table:
    columns = dimensions(sheet, file) | {"source": OONI}
    if path_filters(file.path).get("time_grain") != "day":
        _refuse_long_buckets(columns["day"])
    if "test" not in columns and ("category" in columns or "domain" in columns):
        columns["test"] = WEB
    if len(sheet.distinct("domain")) == 1 and "domain" not in columns["filtered_by"]:
        # Nobody tests one domain only, so the export was filtered, whatever its path says.
        columns["filtered_by"] = "+".join(filter(None, (columns["filtered_by"], "domain")))
    columns["measured"], columns["blocked"] = _measured_and_blocked(sheet)
    if (repeats := _repeats(sheet, columns)).any():
        columns = {n: c.filter(~repeats) if isinstance(c, pa.Array) else c for n, c in columns.items()}
    return count_table(columns, [name for name in SLICES if name in columns["filtered_by"]])


def _measured_and_blocked(sheet: Sheet) -> tuple[pa.Array, pa.Array]:
    total, anomaly, confirmed, failure = (
        numbers(sheet, f"{name}_count") for name in ("measurement", "anomaly", "confirmed", "failure")
    )
    measured, blocked = total - failure, anomaly + confirmed
    ok = numbers(sheet, "ok_count") if "ok_count" in sheet else np.maximum(measured - blocked, 0)
    sheet.refuse(ok + blocked < measured, "the counts add up to less than measurement_count: is it cut off?")
    if (excess := ok + blocked > measured).any():
        # OONI once counted confirmed inside anomaly. That explains an excess only if it fits every row.
        if ((confirmed > anomaly) | (anomaly > total) | (failure > total) | (ok > total)).any():
            sheet.refuse(excess, "the counts add up to more than measurement_count")
        blocked = np.minimum(anomaly, measured)
    return pa.array(measured), pa.array(blocked)


def _refuse_long_buckets(days: pa.Array) -> None:
    """The API labels a week or a month with its first day, in the same column as a day."""
    distinct = pc.unique(days).to_pylist()
    if len(distinct) >= 3 and all(day.day == 1 for day in distinct):
        grain = "monthly"
    elif len(distinct) >= 4 and {day.isoweekday() for day in distinct} in ({1}, {7}):
        grain = "weekly"
    else:
        return
    raise Unreadable(f"these are {grain} buckets, not days: export again with time_grain=day")


def _repeats(sheet: Sheet, columns: dict[str, Any]) -> np.ndarray:
    """Rows that an earlier row already gave, as when overlapping downloads are pasted together."""
    keys = [columns.get(name) for name in ("country", "day", "hour", "test", *SLICES)]
    if "input" in sheet:
        keys.append(sheet.parse("input", str, pa.string()))
    cell = np.zeros(len(sheet), np.uint64)
    for key in keys:
        if isinstance(key, pa.Array):
            coded = key if isinstance(key, pa.DictionaryArray) else key.dictionary_encode()
            cell *= np.uint64(len(coded.dictionary) + 1)
            cell += np.asarray(coded.indices.fill_null(len(coded.dictionary))).astype(np.uint64)
    ordered = np.sort(cell)
    if (ordered[1:] != ordered[:-1]).all():
        return np.zeros(len(sheet), bool)
    _, firsts, group = np.unique(cell, return_index=True, return_inverse=True)
    first = firsts[group]
    placed = np.asarray(columns["country"].is_valid()) if "country" in sheet else True
    for name in ("measured", "blocked"):
        counts = np.asarray(columns[name])
        sheet.refuse(
            (counts != counts[first]) & placed,
            "an earlier row has other counts for the same cell: keep each download in a file of its own",
        )
    repeats: np.ndarray = first != np.arange(len(sheet))
    return repeats
