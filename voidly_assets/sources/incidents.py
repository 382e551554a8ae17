"""Curated lists of incidents."""

from datetime import date

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.evidence.coverage import covered_days
from voidly_assets.evidence.curated import known_incidents
from voidly_assets.evidence.lists import LISTED, read_incidents
from voidly_assets.evidence.readers import Reader
from voidly_assets.settings import Settings
from voidly_assets.sources import ooni
from voidly_assets.sources.declaration import Loader, Source
from voidly_assets.tables.evidence import (
    CURATED_COVERAGE,
    CURATED_INCIDENTS,
    HINDSIGHT_COVERAGE,
    HINDSIGHT_INCIDENTS,
)

EntriesAndDays = tuple[DuckDBPyRelation, pd.DataFrame]


def _as_known(listed: DuckDBPyRelation, as_of: date, settings: Settings) -> EntriesAndDays:
    lag = settings.targets.curated_lag_days
    return known_incidents(listed, as_of, lag), covered_days(listed, as_of, lag)


def _in_hindsight(listed: DuckDBPyRelation, as_of: date, settings: Settings) -> EntriesAndDays:
    entries, days = _as_known(listed, date.max, settings)
    return entries.filter(f"start_day <= '{as_of}'"), days[days["day"] <= pd.Timestamp(as_of)]


SOURCE = Source(
    "Shutdown lists and OONI Findings",
    Reader(LISTED, read_incidents),
    loaders=(
        Loader(
            (CURATED_INCIDENTS, CURATED_COVERAGE),
            _as_known,
            "Listed incidents as known on the as-of day, each once, and the days that the lists cover.",
            settings=("targets",),
        ),
        Loader(
            (HINDSIGHT_INCIDENTS, HINDSIGHT_COVERAGE), _in_hindsight, settings=("targets",), hindsight=True
        ),
    ),
    fetchers=ooni.SOURCE.fetchers,
)
