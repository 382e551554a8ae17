"""IODA's replies: connectivity signals and outage events, for whole countries."""

import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from statistics import fmean
from typing import Any

import duckdb
import pyarrow as pa

from voidly_assets.countries import country_code
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.documents import records
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Record
from voidly_assets.evidence.sql import select

HOUR = 3600
LAST_TIME = 4_102_444_800  # The year 2100.
# A signal's hour has a value; an event has a method and an end.
READINGS = pa.schema(
    {
        "country": pa.string(),
        "signal": pa.string(),
        "start_time": pa.timestamp("s"),
        "value": pa.float64(),
        "method": pa.string(),
        "end_time": pa.timestamp("s"),
    }
)
# Scaled by the peak of the requested window, so it differs between requests and knows the future.
LEAKY_SIGNAL = "gtr-norm"


def read_ioda(file: File) -> pa.Table:
    if file.format != "json":
        raise Unreadable("expected a JSON reply of IODA's signals or outage events")
    rows: list[dict[str, Any]] = []
    for number, record in enumerate(records(file), 1):
        try:
            rows += _hours(record) if "values" in record else _event(record)
        except KeyError as error:
            raise Unreadable(f"record {number} is no IODA signal or event: it lacks {error}") from None
        except (TypeError, ValueError, OverflowError) as error:
            raise Unreadable(f"record {number}: {error}") from None
    return pa.Table.from_pylist(rows, READINGS)


def _hours(series: Record) -> Iterator[dict[str, Any]]:
    signal, points = str(series["datasource"]), series["values"] or []
    if series["entityType"] != "country" or signal == LEAKY_SIGNAL or not points:
        return
    start, step = _epoch(series["from"]), int(series["step"])
    if len(points) <= 2 and "until" in series:  # Then IODA reports the native step, not the real one.
        step = (_epoch(series["until"]) - start) // len(points)
    if not 0 < step <= HOUR:
        raise ValueError(f"points are {step} seconds apart, and hours are needed: raise maxPoints")
    hours = defaultdict(list)
    for place, value in enumerate(points):
        # Specialist sources give lists and objects, which are no level.
        if isinstance(value, int | float | str) and math.isfinite(level := float(value)):
            hours[(start + place * step) // HOUR * HOUR].append(level)
    country = country_code(str(series["entityCode"]))
    for hour, seen in hours.items():
        yield {"country": country, "signal": signal, "start_time": hour, "value": fmean(seen)}


def _event(event: Record) -> Iterator[dict[str, Any]]:
    kind, _, code = str(event["location"]).partition("/")
    if kind == "country":
        start = _epoch(event["start"])
        yield {
            "country": country_code(code),
            "signal": str(event["datasource"]),
            "method": str(event.get("method") or ""),
            "start_time": start,
            "end_time": _epoch(start + int(event["duration"])),
        }


def _epoch(value: Any) -> int:
    if not 0 <= int(value) < LAST_TIME:
        raise ValueError(f"{value} is not a time in seconds since 1970")
    return int(value)


def hourly_signals(readings: duckdb.DuckDBPyRelation, until: date) -> duckdb.DuckDBPyRelation:
    return select(
        readings,
        "readings",
        f"""SELECT country, start_time AS hour, signal, arg_max(value, (edition, value)) AS value
        FROM readings WHERE value IS NOT NULL AND start_time < '{until}' GROUP BY ALL ORDER BY ALL""",
    )


def outage_events(readings: duckdb.DuckDBPyRelation, until: date) -> duckdb.DuckDBPyRelation:
    """An open event is closed at the end of each request that sees it, so its latest end is the best."""
    return select(
        readings,
        "readings",
        f"""SELECT country, signal, method, start_time, least(max(end_time), TIMESTAMP '{until}') AS end_time
        FROM readings WHERE method IS NOT NULL AND start_time < '{until}' GROUP BY ALL ORDER BY ALL""",
    )
