"""Altered histories: one cut off at a day, and one with each country's days shuffled."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from voidly_assets.detection.detector import detect_incidents
from voidly_assets.features.history import DAY, History
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import COUNTRY_DAY, COUNTRY_HOUR, IODA_SIGNALS, SERIES_DAY
from voidly_assets.tables.incidents import INCIDENTS

Change = Callable[[pd.DataFrame], pd.DataFrame]


def _altered(history: History, as_of: pd.Timestamp, changes: dict[Table, Change], listed: Change) -> History:
    """Incidents are detected afresh, so that the detector is under test too."""

    changed = cache(
        lambda table: changes[table](history.read(table)) if table in changes else history.read(table)
    )

    @cache
    def incidents() -> pd.DataFrame:
        rows, days = history.read(INCIDENTS), replace(history, read=changed).country_day
        detected = detect_incidents(days, changed(SERIES_DAY), as_of.date(), history.settings.detector)
        return pd.concat([detected.astype(rows.dtypes), listed(rows[rows["origin"] != "detected"])])

    return replace(
        history, read=lambda table: incidents() if table is INCIDENTS else changed(table), as_of=as_of
    )


def until(history: History, day: pd.Timestamp) -> History:
    """As if nothing after `day` had happened yet."""

    def before(column: str) -> Change:
        return lambda rows: rows[rows[column] < day + DAY]

    def listed(rows: pd.DataFrame) -> pd.DataFrame:
        return before("known_at")(rows).assign(end_day=lambda r: r["end_day"].where(r["end_day"] <= day))

    daily, hourly = before("day"), before("hour")
    changes = {COUNTRY_DAY: daily, SERIES_DAY: daily, COUNTRY_HOUR: hourly, IODA_SIGNALS: hourly}
    return _altered(history, day, changes, listed)


def shuffled(history: History, seed: int) -> History:
    """Each country keeps its own days, and so its level and its noise, but in a random order."""
    generator = np.random.default_rng(seed)
    days = history.country_day[["country", "day"]].sort_values(["country", "day"])
    order = np.lexsort((generator.random(len(days)), pd.factorize(days["country"])[0]))
    places, moved = pd.MultiIndex.from_frame(days), days["day"].to_numpy()[order]

    def move(rows: pd.DataFrame) -> pd.DataFrame:
        at = places.get_indexer(pd.MultiIndex.from_frame(rows[["country", "day"]]))
        return rows[at >= 0].assign(day=moved[at[at >= 0]])

    def listed(rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty or not history.covered_years:
            return rows
        span = pd.date_range(f"{history.covered_years[0]}-01-01", rows["start_day"].max(), unit="us")
        span = span[span.year.isin(history.covered_years)]
        day, _ = pd.factorize(pd.MultiIndex.from_frame(rows[["country", "start_day"]]))
        start = generator.choice(span, day.max() + 1)[day] if len(span) else rows["start_day"]
        return rows.assign(
            known_at=rows["known_at"] - rows["start_day"] + start, start_day=start, end_day=pd.NaT
        )

    return _altered(history, history.as_of, {COUNTRY_DAY: move, SERIES_DAY: move}, listed)
