"""Tor Metrics' estimates of each country's relay and bridge users."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import pyarrow as pa

from voidly_assets.countries import country_code
from voidly_assets.evidence import values
from voidly_assets.evidence.containers import File
from voidly_assets.evidence.formats import sheets
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.readers import Reader
from voidly_assets.evidence.sheet import Form, Sheet
from voidly_assets.evidence.signals import SIGNAL_ROWS, parse_days, signal_rows
from voidly_assets.live.client import Client, Reply, Transient
from voidly_assets.live.credits import Credit
from voidly_assets.live.series import Fetcher, Page, Series, Window
from voidly_assets.settings import Settings
from voidly_assets.sources.declaration import Source
from voidly_assets.sources.signals import INTO_SIGNALS

SIGNAL_OF = {"relay": "tor_relay_users", "bridge": "tor_bridge_users"}
LAG = timedelta(days=2)
"""Tor Metrics holds a day back until most relays have reported on it."""
WINDOW_DAYS = 180
FORM = Form(
    required={"day": ("date", "day"), "country": ("country",), "users": ("users",)},
    # Only their presence is used: it tells the two exports apart.
    optional={"lower": ("lower",), "frac": ("frac",)},
)


def read_tor(file: File, dropped: list[Unreadable]) -> pa.Table:
    tables = [SIGNAL_ROWS.empty_table()]
    for sheet in sheets(file, FORM):
        name, countries = SIGNAL_OF[_kind(sheet, file)], sheet.parse("country", _country, pa.string())
        if sheet.distinct("country") == [""]:
            raise Unreadable("these are the world's totals: export without `country=all` to get each country")
        days = parse_days(sheet, "day", file)
        users = sheet.parse("users", lambda text: values.count(text) if text else None, pa.float64())
        tables.append(signal_rows(sheet, countries, days, days + LAG, [(name, users)]))
        dropped += sheet.dropped_rows()
    return pa.concat_tables(tables)


def _kind(sheet: Sheet, file: File) -> str:
    if "lower" in sheet:
        return "relay"
    if len(named := [kind for kind in SIGNAL_OF if kind in file.path.lower()]) == 1:
        return named[0]
    if "frac" in sheet:
        return "bridge"
    raise Unreadable("nothing says whose users these are: put `relay` or `bridge` in the file's name")


def _country(text: str) -> str | None:
    """A blank is the world, and `??`, `a1`, `eu` and the like are places that geolocation cannot name."""
    try:
        return country_code(text)
    except ValueError:
        if len(text) in (0, 2):
            return None
        raise


def _series(settings: Settings) -> list[Series]:
    return [Series(k, partial(_download, k), settings.live.history_days, WINDOW_DAYS) for k in SIGNAL_OF]


def _download(kind: str, client: Client, window: Window) -> Iterator[Page]:
    export, params = f"userstats-{kind}-country", {"start": str(window.first), "end": str(window.last)}
    reply = client.ask(f"/{export}.csv", _has_rows, params=params)
    if _has_rows(reply):
        yield Page(f"tor/{export}_{window}.csv", reply.body)


def _has_rows(reply: Reply) -> bool:
    """An error page, or an export cut within a line, must not displace the last good one."""
    header = re.search(rb"^date,.*\busers\b.*\n", reply.content(), re.M)
    if not header or not reply.body.endswith(b"\n"):
        raise reply.error(Transient)
    return header.end() < len(reply.body)


SOURCE = Source(
    "Tor Metrics' relay and bridge users by country",
    Reader(SIGNAL_ROWS, read_tor),
    loaders=(INTO_SIGNALS,),
    fetchers=(Fetcher("tor", "https://metrics.torproject.org", _series),),
    credits=(Credit("tor", "Tor Metrics, The Tor Project", "https://metrics.torproject.org", "CC0."),),
)
