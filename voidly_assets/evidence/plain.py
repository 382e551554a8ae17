"""Counts from any source, in the plain form `source,country,day,measured,blocked`."""

import pyarrow as pa

from voidly_assets.evidence.containers import File
from voidly_assets.evidence.counts import count_table, dimensions, numbers, read_counts
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.sheet import Form, Sheet

FORM = Form(
    required={
        "day": ("day", "date"),
        "source": ("source",),
        "measured": ("measured",),
        "blocked": ("blocked",),
    },
    optional={
        "country": ("country_code", "probe_cc", "cc", "country"),
        "test": ("test", "test_name"),
        "domain": ("domain",),
        "asn": ("asn", "probe_asn"),
    },
)


def read_plain(file: File, dropped: list[Unreadable]) -> pa.Table:
    return read_counts(file, FORM, _counts, dropped)


def _counts(sheet: Sheet, file: File) -> pa.Table:
    columns = dimensions(sheet, file, blank_is_total=True)
    measured, blocked = numbers(sheet, "measured"), numbers(sheet, "blocked")
    sheet.reject(blocked > measured, "blocked is more than measured")
    # No query stands behind such a file, so a domain or network that it leaves out may be in another.
    return count_table(columns | {"measured": measured, "blocked": blocked}, sheet.usable, ("domain", "asn"))
