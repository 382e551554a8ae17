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
FEWEST_DOMAINS = 20  # A probe tests more than this in a single run.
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
    return stacked(_counts(sheet, file) for sheet in sheets(file, FORM))


def _counts(sheet: Sheet, file: File) -> pa.Table:
    # A count that is cut short shows in the sum. A name would pass for another.
    names = [name for name in ("day", "test", "category", "domain", "method") if name in sheet]
    if file.ends_mid_line and any(map(sheet.ends_in_a_stub, names)):
        raise sheet.problem(len(sheet) - 1, "the row is cut off in its last column")
    columns = dimensions(sheet, file) | {"source": OONI}
    grain = path_filters(file.path).get("time_grain") or _grain(columns["day"])
    if grain in ("week", "month"):
        raise Unreadable(f"these are {grain}ly buckets, not days: export again with time_grain=day")
    if "test" not in columns and ("category" in columns or "domain" in columns):
        columns["test"] = WEB
    filters = [name for name in SLICES if name in columns["filtered_by"] or _looks_filtered(sheet, name)]
    columns["filtered_by"] = "+".join(filters)
    columns["measured"], columns["blocked"] = _measured_and_blocked(sheet)
    if (repeats := _repeats(sheet, columns)).any():
        columns = {n: c.filter(~repeats) if isinstance(c, pa.Array) else c for n, c in columns.items()}
    return count_table(columns, filters)


def _looks_filtered(sheet: Sheet, name: str) -> bool:
    """A reply does not say what it was filtered on, and its path may not either."""
    distinct = len(sheet.distinct(name))
    if name == "domain":
        return 0 < distinct < FEWEST_DOMAINS
    return name != "method" and distinct == 1 and len(sheet.distinct("day")) >= 7


def _measured_and_blocked(sheet: Sheet) -> tuple[pa.Array, pa.Array]:
    total, anomaly, confirmed, failure = (numbers(sheet, f"{name}_count") for name in PARTS)
    measured, blocked = total - failure, anomaly + confirmed
    ok = numbers(sheet, "ok_count") if "ok_count" in sheet else np.maximum(measured - blocked, 0)
    sheet.refuse(ok + blocked < measured, "the counts add up to less than measurement_count: is it cut off?")
    if (excess := ok + blocked - measured).any():
        # OONI once counted confirmed inside anomaly, and failures inside the others. A typo fits neither.
        overlaps = (0, confirmed, failure, confirmed + failure)
        explained = "ok_count" not in sheet or np.any([excess == overlap for overlap in overlaps], axis=0)
        if not np.all(explained & (confirmed <= anomaly) & (anomaly <= total) & (failure <= total)):
            sheet.refuse(excess > 0, "the counts add up to more than measurement_count")
        # A failure could be an anomaly too. Where the counts prove that, failure wins, as it does today.
        blocked = np.where(anomaly > measured, np.maximum(anomaly - failure, 0), anomaly)
    return pa.array(measured), pa.array(blocked)


def _grain(days: Any) -> str:
    """The API labels a week or a month with its first day, in the same column as a day."""
    distinct = pc.unique(days).to_pylist() if isinstance(days, pa.Array) else [days]
    if len(distinct) >= 3 and all(day.day == 1 for day in distinct):
        return "month"
    return "week" if len(distinct) >= 4 and {day.isoweekday() for day in distinct} in ({1}, {7}) else "day"


def _repeats(sheet: Sheet, columns: dict[str, Any]) -> np.ndarray:
    """Rows that an earlier row already gave, as when overlapping downloads are pasted together."""
    keys = [columns.get(name) for name in ("country", "day", "hour", "test", *SLICES)]
    if "input" in sheet:
        keys.append(sheet.parse("input", str, pa.string()))
    cell = np.zeros(len(sheet), np.int64)
    for key in keys:
        if isinstance(key, pa.Array):
            coded = key if isinstance(key, pa.DictionaryArray) else key.dictionary_encode()
            cell *= len(coded.dictionary) + 1
            cell += np.asarray(coded.indices.fill_null(len(coded.dictionary)))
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
