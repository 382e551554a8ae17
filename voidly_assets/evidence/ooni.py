"""Exports of OONI's aggregation API."""

from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa

from voidly_assets.evidence.buckets import long_buckets
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.counts import SLICES, count_table, dimensions, numbers, read_counts
from voidly_assets.evidence.paths import path_filters
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet

OONI = "ooni"
WEB = "web_connectivity"
PARTS = ("measurement", "anomaly", "confirmed", "failure")
FEWEST_DOMAINS = 20  # A probe tests more than this in a single run.
NOT_DAYS = "these are {} buckets, not days: export again with time_grain=day"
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


def read_ooni(file: File, dropped: list[Unreadable]) -> pa.Table:
    return read_counts(file, FORM, _counts, dropped)


def _counts(sheet: Sheet, file: File) -> pa.Table:
    # A count that is cut short shows in the sum. A name would pass for another.
    names = [name for name in ("day", "test", "category", "domain", "method") if name in sheet]
    if file.ends_mid_line and any(map(sheet.ends_in_a_stub, names)):
        raise sheet.problem(len(sheet) - 1, "the row is cut off in its last column")
    columns = dimensions(sheet, file) | {"source": OONI}
    in_path = path_filters(file.path)
    columns["part"] = sheet.parse("input", str, pa.string()) if "input" in sheet else in_path.get("input")
    if "test" not in columns and ("category" in columns or "domain" in columns):
        columns["test"] = WEB
    filters = [name for name in SLICES if name in columns["filtered_by"] or _looks_filtered(sheet, name)]
    columns["filtered_by"] = "+".join(filters)
    columns["measured"], columns["blocked"] = _measured_and_blocked(sheet)
    if (grain := in_path.get("time_grain")) in ("week", "month"):
        raise Unreadable(NOT_DAYS.format(f"{grain}ly"))
    if grain is None and "day" in sheet and "hour" not in columns:
        _reject_long_buckets(sheet, columns["day"], columns["measured"])
    return count_table(columns, sheet.usable & ~_repeats(sheet, columns), filters)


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
    sheet.reject(ok + blocked < measured, "the counts add up to less than measurement_count: is it cut off?")
    if (over := (excess := ok + blocked - measured) > 0).any():
        # OONI once counted confirmed inside anomaly, and failures inside the others. A typo fits neither.
        overlaps = (0, confirmed, failure, confirmed + failure)
        explained = "ok_count" not in sheet or np.any([excess == overlap for overlap in overlaps], axis=0)
        fits = explained & (confirmed <= anomaly) & (anomaly <= total) & (failure <= total) & sheet.usable
        is_old = np.count_nonzero(fits & over) > np.count_nonzero(~fits & sheet.usable)
        sheet.reject(~fits if is_old else over, "the counts add up to more than measurement_count")
        if is_old:
            # A failure could be an anomaly too. Where the counts prove that, failure wins, as it does today.
            blocked = np.where(anomaly > measured, np.maximum(anomaly - failure, 0), anomaly)
    return pa.array(measured), pa.array(blocked)


def _reject_long_buckets(sheet: Sheet, days: pa.Array, measured: pa.Array) -> None:
    numbered = np.asarray(days.cast(pa.int32()).fill_null(0))  # Days since 1970, and 0 for none.
    volumes = np.bincount(numbered, np.asarray(measured))
    first = date(1970, 1, 1).toordinal()
    by_day = {
        date.fromordinal(first + int(n)): volumes[n] for n in np.flatnonzero(np.bincount(numbered)) if n
    }
    for grain, labels in long_buckets(by_day).items():
        sheet.reject(np.isin(numbered, [day.toordinal() - first for day in labels]), NOT_DAYS.format(grain))


def _repeats(sheet: Sheet, columns: dict[str, Any]) -> np.ndarray:
    """Rows that an earlier row already gave, as when overlapping downloads are pasted together."""
    keys = [columns.get(name) for name in ("country", "day", "hour", "test", "part", *SLICES)]
    cell = np.zeros(len(sheet), np.int64)
    for key in keys:
        if isinstance(key, pa.Array):
            coded = key if isinstance(key, pa.DictionaryArray) else key.dictionary_encode()
            cell *= len(coded.dictionary) + 1
            cell += np.asarray(coded.indices.fill_null(len(coded.dictionary)))
    cell[~sheet.usable] = -1 - np.flatnonzero(~sheet.usable)  # So that they repeat nothing.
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
    if conflicts.any():
        reason = "an earlier row has other counts for the same cell: keep each download apart"
        raise sheet.problem(int(conflicts.argmax()), reason)
    return repeats


def _few_in_their_days(repeats: np.ndarray, day: Any) -> bool:
    """Pasting repeats whole days. A few repeated domains are hosts that lost their `www.`, and they add."""
    days = np.broadcast_to(np.asarray(day), repeats.shape)
    return bool(repeats[np.isin(days, days[repeats])].mean() < 1 / 5)
