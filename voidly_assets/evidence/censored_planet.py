"""Censored Planet: replies of the `dashboard` query, and raw Hyperquack v2 results."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from voidly_assets.evidence import values
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.counts import count_table, dimensions, numbers, stacked
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Record, Sheet

EXPECTED, SUSPICIOUS, INCONCLUSIVE, INVALID = "\u2705", "\u2757", "\u2753", "\u2754"


def read_censored_planet(file: File) -> pa.Table:
    return stacked(_counts(sheet, file) for sheet in sheets(file, replace(FORM, flatten=_as_dashboard_row)))


FORM = Form(
    required={"day": ("date", "day"), "outcome": ("outcome",), "count": ("count",)},
    optional={
        "country": ("country_code", "country", "country_name"),
        "protocol": ("source", "protocol"),
        "domain": ("domain",),
        "asn": ("subNetwork", "asn"),
    },
)


def _counts(sheet: Sheet, file: File) -> pa.Table:
    sheet.keep(np.array([domain != "CONTROL" for domain in sheet.texts("domain")]))
    columns = dimensions(sheet, file)
    # The dashboard's "source" is the protocol, in a column or in the path.
    protocol = sheet.parse("protocol", values.name, pa.string()) if "protocol" in sheet else None
    columns["test"] = columns.get("source", columns.get("test")) if protocol is None else protocol
    count = numbers(sheet, "count")
    mark = np.asarray(sheet.parse("outcome", _mark, pa.int32()))
    columns["measured"] = count * (mark != ord(INVALID))
    columns["blocked"] = count * (mark == ord(SUSPICIOUS))
    columns["inconclusive"] = count * (mark == ord(INCONCLUSIVE))
    # Every query names its domains, so a country's total can only be the sum of such files.
    return count_table(columns | {"source": "censored_planet", "filtered_by": ""}, ("domain",))


def _mark(outcome: str) -> int:
    if not outcome.startswith((EXPECTED, SUSPICIOUS, INCONCLUSIVE, INVALID)):
        raise ValueError(
            f"{outcome!r} starts with no known mark, so it cannot be counted as clean or blocked"
        )
    return ord(outcome[0])


def _as_dashboard_row(record: Record) -> Record:
    """A Hyperquack line is one measurement, whatever its retries."""
    if "test_url" not in record:
        return record
    try:
        started = values.time_parser((), "auto")(record["response"][0]["start_time"])
        mark = INVALID if record["controls_failed"] else SUSPICIOUS if record["anomaly"] else EXPECTED
        return {
            "date": started.date().isoformat(),
            "country": (record.get("location") or {}).get("country_code") or "ZZ",
            "source": record["service"],
            "domain": record["test_url"],
            "outcome": mark,
            "count": 1,
        }
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Unreadable(f"not a Hyperquack v2 result ({record['test_url']}): {error!r}") from None
