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
from voidly_assets.evidence.problems import MOST_REPORTED, Unreadable
from voidly_assets.evidence.sheet import Record, known_kind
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
GOOGLE_PRODUCT = "WEB_SEARCH"  # Each product is a series of its own under the one name `gtr`.
WANTED = "save a JSON reply of /v2/signals/raw/country/… or /v2/outages/events, or run with --live"


def read_ioda(file: File, dropped: list[Unreadable]) -> pa.Table:
    if file.format != "json":
        raise Unreadable(
            f"tables from IODA's dashboard are scaled by the window shown, so are not read: {WANTED}"
        )
    rows: list[dict[str, Any]] = []
    problems, number = [], 0
    for number, record in enumerate(records(file), 1):
        if "datasource" not in record or record.keys().isdisjoint(("values", "location")):
            kind = "IODA's alerts" if "historyValue" in record else "no IODA signals or events"
            raise Unreadable(known_kind(record) or f"these are {kind}: {WANTED}")
        try:
            rows += list(_hours(record) if "values" in record else _event(record))
        except KeyError as error:
            problems.append(Unreadable(f"record {number}: it lacks {error}"))
        except Unreadable as problem:
            problems.append(Unreadable(f"record {number}: {problem.reason}"))
        except (TypeError, ValueError, OverflowError):
            problems.append(Unreadable(f"record {number}: a time, step or value is not a number"))
    if len(problems) > number / 2:
        raise problems[0]
    dropped += [problem.of_one_row() for problem in problems[:MOST_REPORTED]]
    return pa.Table.from_pylist(rows, READINGS)


def _hours(series: Record) -> Iterator[dict[str, Any]]:
    signal, points = str(series["datasource"]), series["values"] or []
    if series["entityType"] != "country" or signal == LEAKY_SIGNAL or not points:
        return
    if signal == "gtr" and (series.get("subtype") or GOOGLE_PRODUCT) != GOOGLE_PRODUCT:
        return
    start, step = _epoch(series["from"]), int(series["step"])
    if len(points) <= 2 and "until" in series:  # Then IODA reports the native step, not the real one.
        step = (_epoch(series["until"]) - start) // len(points)
    if not 0 < step <= HOUR:
        raise Unreadable(f"points are {step} seconds apart, and hours are needed: raise maxPoints")
    hours = defaultdict(list)
    for place, value in enumerate(points):
        # Specialist sources give lists and objects, which are no level.
        if isinstance(value, int | float | str) and math.isfinite(level := float(value)):
            hours[(start + place * step) // HOUR * HOUR].append(level)
    country = _country(str(series["entityCode"]))
    for hour, seen in hours.items():
        yield {"country": country, "signal": signal, "start_time": hour, "value": fmean(seen)}


def _event(event: Record) -> Iterator[dict[str, Any]]:
    kind, _, code = str(event["location"]).partition("/")
    if kind == "country":
        start = _epoch(event["start"])
        yield {
            "country": _country(code),
            "signal": str(event["datasource"]),
            "method": str(event.get("method") or ""),
            "start_time": start,
            "end_time": _epoch(start + int(event["duration"])),
        }


def _country(code: str) -> str:
    try:
        return country_code(code)
    except ValueError as error:
        raise Unreadable(str(error)) from None


def _epoch(value: Any) -> int:
    if not 0 <= int(value) < LAST_TIME:
        raise Unreadable(f"{value} is not a time in seconds since 1970")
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
