"""OONI's aggregation API and Findings.

The quota is server time, which follows the days scanned, so no request filters by country. A reply has
two axes at most. Totals take day × country; every finer slicing takes country × something for a single
day, which scans that day once instead of once per country or category.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from voidly_assets.live.client import Client, Refused, Reply
from voidly_assets.live.series import Page, Series, Window
from voidly_assets.settings import Settings

TIME = "measurement_start_day"
WEB = {"test_name": "web_connectivity"}
WEB_FOLDER = "ooni/test_name=web_connectivity"
FORECAST_DAYS = 270  # Enough to train, calibrate and test on, at the default settings.
CIRCUMVENTION_TESTS = ("tor", "psiphon", "torsf")


def series(settings: Settings) -> list[Series]:
    live, domains = settings.live, settings.targets.domains
    tests = sorted({*settings.targets.platforms, *CIRCUMVENTION_TESTS})

    def sliced(axis: str, priority: int, days: int = live.history_days, only: Sequence[str] = ()) -> Series:
        filters = {**WEB, axis: ",".join(only)} if only else WEB
        return Series(axis, partial(_one_day, axis, filters), days, priority=priority, scope=only)

    return [
        # Both stay under the cap of 51,000 rows with every country there is.
        Series("totals", partial(_totals, "day"), live.history_days, longest=90, needed_days=FORECAST_DAYS),
        Series("findings", _findings, priority=1),
        Series("hours", partial(_totals, "hour"), live.hourly_days, longest=7, priority=1),
        sliced("category_code", 2),
        sliced("test_name", 2, only=tests),
        *([sliced("domain", 3, only=domains)] if domains else []),
        sliced("blocking_type", 3),
        sliced("probe_asn", 4, live.asn_days),
    ]


def _totals(grain: str, client: Client, window: Window) -> Iterator[Page]:
    query = {**WEB, "axis_y": TIME, "time_grain": grain}
    return _aggregate(client, window, query, f"{WEB_FOLDER}/{grain}s_{window}.json")


def _one_day(axis: str, filters: Mapping[str, str], client: Client, window: Window) -> Iterator[Page]:
    folder = "ooni" if axis == "test_name" else WEB_FOLDER
    query = {**filters, "axis_y": axis, "time_grain": "day"}
    return _aggregate(client, window, query, f"{folder}/{TIME}={window.first}/by_{axis}.json")


def _aggregate(client: Client, window: Window, query: Mapping[str, str], path: str) -> Iterator[Page]:
    params = {**query, "axis_x": "probe_cc", "since": str(window.first), "until": str(window.stop)}
    body = client.ask("/api/v1/aggregation", _check, params=params).body
    document = json.loads(body)
    if document["result"]:
        yield Page(path, body, document.get("db_stats", {}).get("elapsed_seconds", 0.0))


def _check(reply: Reply) -> None:
    # A bad parameter is a 400 too, but with `msg`; `detail` is a timeout or the row cap.
    if reply.status == 400 and b'"detail"' in reply.body:
        raise reply.error(Refused)
    reply.field("result")


def _findings(client: Client, _: Window) -> Iterator[Page]:
    reply = client.ask("/api/v1/incidents/search", lambda reply: reply.field("incidents"))
    if reply.field("incidents"):
        yield Page("incidents/ooni_findings.json", reply.body)
