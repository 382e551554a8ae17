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
PARTS = ("measurement", "anomaly", "confirmed", "failure")
FEWEST_DOMAINS = 20  # A probe tests more in one run, so an export with fewer was filtered, whatever its path.
FORM = Form(
    required={f"{name}_count": (f"{name}_count",) for name in PARTS},
    optional={
        "day": ("measurement_start_day", "day", "date"),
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
    if "day" in sheet and path_filters(file.path).get("time_grain") != "day":
        _refuse_long_buckets(columns["day"])
    if "test" not in columns and ("category" in columns or "domain" in columns):
        columns["test"] = WEB
    if 0 < len(sheet.distinct("domain")) < FEWEST_DOMAINS and "domain" not in columns["filtered_by"]:
        columns["filtered_by"] = "+".join(filter(None, (columns["filtered_by"], "domain")))
    columns["measured"], columns["blocked"] = _measured_and_blocked(sheet)
    if (repeats := _repeats(sheet, columns)).any():
        columns = {n: c.filter(~repeats) if isinstance(c, pa.Array) else c for n, c in columns.items()}
    return count_table(columns, [name for name in SLICES if name in columns["filtered_by"]])


def _measured_and_blocked(sheet: Sheet) -> tuple[pa.Array, pa.Array]:
    total, anomaly, confirmed, failure = (numbers(sheet, f"{name}_count") for name in PARTS)
    measured, blocked = total - failure, anomaly + confirmed
    ok = numbers(sheet, "ok_count") if "ok_count" in sheet else np.maximum(measured - blocked, 0)
    sheet.refuse(ok + blocked < measured, "the counts add up to less than measurement_count: is it cut off?")
    if (excess := ok + blocked > measured).any():
        # OONI once counted confirmed inside anomaly. That explains an excess only if it fits every row.
        if ((confirmed > anomaly) | (anomaly > total) | (failure > total) | (ok > total)).any():
            sheet.refuse(excess, "the counts add up to more than measurement_count")
        # A failure could be an anomaly too. Where the counts prove that, failure wins, as it does today.
        blocked = np.where(anomaly > measured, np.maximum(anomaly - failure, 0), anomaly)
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
    repeats: np.ndarray = first != np.arange(len(sheet))
    measured, blocked = np.asarray(columns["measured"]), np.asarray(columns["blocked"])
    conflicts = (measured != measured[first]) | (blocked != blocked[first])
    if "country" in sheet:
        conflicts &= np.asarray(columns["country"].is_valid())
    if conflicts.any() and "domain" in sheet and _few_in_their_days(repeats, columns["day"]):
        return np.zeros(len(sheet), bool)
    sheet.refuse(conflicts, "an earlier row has other counts for the same cell: keep each download apart")
    return repeats


def _few_in_their_days(repeats: np.ndarray, day: Any) -> bool:
    """Pasting repeats whole days. A few repeated domains are hosts that lost their `www.`, and they add."""
    days = np.broadcast_to(np.asarray(day), repeats.shape)
    return bool(repeats[np.isin(days, days[repeats])].mean() < 1 / 5)
