"""Censored Planet: replies of the `dashboard` query, and raw Hyperquack v2 results."""

from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
import pyarrow as pa

from voidly_assets.evidence import values
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.counts import count_table, dimensions, numbers, read_counts
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Record, Sheet

EXPECTED, SUSPICIOUS, INCONCLUSIVE, INVALID = "\u2705", "\u2757", "\u2753", "\u2754"


def read_censored_planet(file: File, dropped: list[Unreadable]) -> pa.Table:
    return read_counts(file, FORM, _counts, dropped)


def _counts(sheet: Sheet, file: File) -> pa.Table:
    sheet.keep(np.array([domain != "CONTROL" for domain in sheet.texts("domain")]))
    columns = dimensions(sheet, file) | {"hour": None}
    # The dashboard's "source" is the protocol, in a column or in the path.
    protocol = sheet.parse("protocol", values.name, pa.string()) if "protocol" in sheet else None
    columns["test"] = columns.get("source", columns.get("test")) if protocol is None else protocol
    count = numbers(sheet, "count")
    mark = np.asarray(sheet.parse("outcome", _mark, pa.int32()).fill_null(0))
    columns["measured"] = count * (mark != ord(INVALID))
    columns["blocked"] = count * (mark == ord(SUSPICIOUS))
    columns["inconclusive"] = count * (mark == ord(INCONCLUSIVE))
    if "result" in sheet:
        columns["part"] = sheet.parse("result", str, pa.string())
    # Every query names its domains, so a country's total can only be the sum of such files.
    return count_table(columns | {"source": "censored_planet", "filtered_by": ""}, sheet.usable, ("domain",))


def _mark(outcome: str) -> int:
    if not outcome.startswith((EXPECTED, SUSPICIOUS, INCONCLUSIVE, INVALID)):
        raise ValueError(
            f"{outcome!r} starts with no known mark, so it cannot be counted as clean or blocked"
        )
    # A handshake that fails or stalls while the controls pass is how blocking by server name looks.
    failed_handshake = outcome[0] == INCONCLUSIVE and outcome[1:].lstrip("\ufe0f").startswith("tls")
    return ord(SUSPICIOUS if failed_handshake else outcome[0])


def _as_dashboard_row(record: Record) -> Record:
    """A Hyperquack line is one measurement, whatever its retries."""
    if "test_url" not in record or "service" not in record:
        return record
    started, country = (
        _within(record, "response", 0, "start_time"),
        _within(record, "location", "country_code"),
    )
    outcome = "" if "anomaly" not in record else SUSPICIOUS if record["anomaly"] else EXPECTED
    return {
        "date": started,
        "country": country,
        "source": record["service"],
        "domain": record["test_url"],
        "outcome": INVALID if record.get("controls_failed") else outcome,
        "count": 1,
        "hyperquack_result": f"{record.get('vp')} {started}",
    }


def _within(found: Any, *keys: str | int) -> Any:
    try:
        return reduce(getitem, keys, found)
    except (LookupError, TypeError):
        return None


FORM = Form(
    required={"day": ("date", "day"), "outcome": ("outcome",), "count": ("count",)},
    optional={
        "country": ("country_code", "country", "country_name"),
        "protocol": ("source", "protocol"),
        "domain": ("domain",),
        "asn": ("subNetwork", "asn"),
        "result": ("hyperquack_result",),
    },
    flatten=_as_dashboard_row,
)
