"""IODA's view of connectivity."""

from datetime import date, timedelta

from duckdb import DuckDBPyRelation

from voidly_assets.evidence.ioda import READINGS, hourly_signals, outage_events, read_ioda
from voidly_assets.evidence.readers import Reader
from voidly_assets.live.ioda import series
from voidly_assets.live.series import Fetcher
from voidly_assets.settings import Settings
from voidly_assets.sources.declaration import Loader, Source, credits_of
from voidly_assets.tables.evidence import IODA_EVENTS, IODA_SIGNALS


def _tables(readings: DuckDBPyRelation, as_of: date, _: Settings) -> list[DuckDBPyRelation]:
    until = as_of + timedelta(days=1)
    return [hourly_signals(readings, until), outage_events(readings, until)]


SOURCE = Source(
    "IODA signals and outage events",
    Reader(READINGS, read_ioda),
    loaders=(
        Loader(
            (IODA_SIGNALS, IODA_EVENTS),
            _tables,
            "Hourly means of IODA's connectivity signals, and the outages that IODA reported.",
        ),
    ),
    fetchers=(Fetcher("ioda", "https://api.ioda.inetintel.cc.gatech.edu/v2", series),),
    credits=credits_of("ioda"),
)
