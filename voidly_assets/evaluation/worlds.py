"""Altered histories: cut off at a day, moved to other years, or with each country's days shuffled."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from voidly_assets.detection.detector import INCIDENT_TABLES, LEVEL_TABLES, Detector
from voidly_assets.features.history import DAY, History, cached_per_history
from voidly_assets.result_cache import digest
from voidly_assets.sources import LOADERS
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import ASN_DAY, COUNTRY_DAY, COUNTRY_HOUR, CURATED_INCIDENTS, SERIES_DAY
from voidly_assets.tables.incidents import REVIEWS

CALENDAR_CYCLE = pd.Timedelta(days=10_227)
"""Twenty-eight years, after which dates fall on the same weekdays."""
DETECTED_TABLES = (*LEVEL_TABLES, *INCIDENT_TABLES)
EVIDENCE_TABLES = (
    *(COUNTRY_DAY, SERIES_DAY, COUNTRY_HOUR, ASN_DAY, REVIEWS),
    *(table for loader in LOADERS if not loader.hindsight for table in loader.tables),
)
Change = Callable[[Table, pd.DataFrame], pd.DataFrame]


def altered(history: History, as_of: pd.Timestamp, change: Change) -> History:
    """Levels and incidents are detected afresh, so that the detector is under test too."""

    changed = cache(lambda table: change(table, history.read(table)))

    @cache
    def detected() -> dict[Table, pd.DataFrame]:
        """All at once, so that the detector's own grids need not be kept."""
        detector = Detector(changed, as_of.date(), history.settings)
        return {table: detector.table(table) for table in DETECTED_TABLES}

    def read(table: Table) -> pd.DataFrame:
        return detected()[table] if table in DETECTED_TABLES else changed(table)

    return replace(history, read=read, as_of=as_of)


def until(history: History, day: pd.Timestamp) -> History:
    """As if nothing after `day` had happened yet."""
    return altered(history, day, lambda table, rows: table.as_known_on(day, rows))


def checkpoint(day: pd.Timestamp) -> pd.Timestamp:
    """The middle of the month before. A cut there holds for a month, and late uploads seldom reach it."""
    return (day.replace(day=1) - DAY).replace(day=15)


@cached_per_history
def evidence_digest(history: History) -> list[object]:
    """All that its incidents, features and labels are made from."""
    return [history.as_of, history.countries, *(digest(history.read(table)) for table in EVIDENCE_TABLES)]


def in_another_era(history: History) -> History:
    def move(_: Table, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**{name: rows[name] - CALENDAR_CYCLE for name in rows.select_dtypes("datetime")})

    return altered(history, history.as_of - CALENDAR_CYCLE, move)


def shuffled(history: History, seed: int) -> History:
    """Each country keeps its own days, and so its level and its noise, but in a random order."""
    generator = np.random.default_rng(seed)
    days = history.country_day[["country", "day"]].sort_values(["country", "day"])
    order = np.lexsort((generator.random(len(days)), pd.factorize(days["country"])[0]))
    places, moved = pd.MultiIndex.from_frame(days), days["day"].to_numpy()[order]

    def move(rows: pd.DataFrame) -> pd.DataFrame:
        at = places.get_indexer(pd.MultiIndex.from_frame(rows[["country", "day"]]))
        return rows[at >= 0].assign(day=moved[at[at >= 0]])

    def redate(rows: pd.DataFrame) -> pd.DataFrame:
        if rows.empty or history.coverage.empty:
            return rows
        day, _ = pd.factorize(pd.MultiIndex.from_frame(rows[["country", "start_day"]]))
        drawn = history.coverage.iloc[generator.integers(len(history.coverage), size=day.max() + 1)[day]]
        return rows.assign(start_day=drawn.index, known_at=drawn.to_numpy(), end_day=pd.NaT)

    def change(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
        if table in (COUNTRY_DAY, SERIES_DAY, ASN_DAY):
            return move(rows)
        if table is CURATED_INCIDENTS:
            return redate(rows)
        return rows[:0] if table is REVIEWS else rows

    return altered(history, history.as_of, change)
