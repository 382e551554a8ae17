"""Which days a shutdown list covers, and from when. On any other day, no entry does not mean no shutdown."""

from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.evidence.curated import dated
from voidly_assets.tables.evidence import CURATED_COVERAGE

ON_TIME_SHARE = 0.9
"""A day waits until this share of its reports should be in. Any that come later revise its labels."""


def covered_days(listed: DuckDBPyRelation, as_of: date, lag_days: int) -> pd.DataFrame:
    """Rows of `curated_coverage`, judged on each day from the entries that were known by then."""
    entries = (
        dated(listed, lag_days)
        .filter(f"covers IS NOT NULL AND known_at <= '{as_of}'")
        .aggregate("origin, country, start_day, covers, yearly, min(known_at) AS known_at")
        .order("known_at, start_day, country")
        .df()
    )
    lists = [_days_of(rows).assign(origin=origin) for origin, rows in entries.groupby("origin")]
    return CURATED_COVERAGE.conform(pd.concat(lists) if lists else pd.DataFrame())


def _days_of(entries: pd.DataFrame) -> pd.DataFrame:
    """A list runs from its first start to its latest, less any years in which it has no entry."""
    start, yearly = entries["start_day"], entries["yearly"]
    new_year = pd.to_datetime(entries["covers"].astype(str), format="%Y").dt.as_unit("us")
    # An edition that stops before December may have been cut short.
    whole_year = yearly & (start >= new_year + pd.DateOffset(months=11))
    reports = entries.assign(
        first=start.mask(yearly, new_year), last=start.mask(whole_year, new_year + pd.offsets.YearEnd())
    ).groupby("known_at")
    first, latest = reports["first"].min().cummin(), reports["last"].max().cummax()
    last = (latest - _backlog(entries, latest)).cummax()

    days = pd.date_range(first.iloc[-1], last.iloc[-1], unit="us")
    begun = len(first) - first[::-1].searchsorted(days, side="right")
    spanned = first.index[np.maximum(begun, last.searchsorted(days))]
    year_listed = entries.groupby("covers")["known_at"].min().reindex(days.year)
    return pd.DataFrame({"day": days, "known_at": np.maximum(spanned, year_listed.to_numpy())}).dropna()


def _backlog(entries: pd.DataFrame, latest: pd.Series) -> pd.Series:
    """On each day with reports: how far behind the list's latest start its entries have been arriving."""
    behind = (entries["known_at"].map(latest.shift()) - entries["start_day"]).dt.days
    behind = behind.mask(entries["yearly"], 0).fillna(0).clip(lower=0)
    usual = behind.expanding().quantile(ON_TIME_SHARE, interpolation="lower")
    return pd.to_timedelta(usual.groupby(entries["known_at"]).last(), unit="D").dt.as_unit("us")
