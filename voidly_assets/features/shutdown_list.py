"""A shutdown list as it stood on each day: whom it is about, how old it is, and what it shows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.history import DAY, Grid, History, cached_per_history, to_grid
from voidly_assets.features.regions import REGIONS
from voidly_assets.features.windows import shaped

_TERRITORIES = (
    "AI AS AW AX BL BM BQ CC CK CW CX EH FK FO GF GG GI GL GP GU HK IM IO JE KY MF MO MP MQ MS NC NF NU PF "
    "PM PN PR RE SH SJ SX TC TK VG VI WF YT"
)
COUNTRIES = frozenset().union(*REGIONS.values()) - set(_TERRITORIES.split())
"""Without dependent territories: so many that never have a shutdown would flatter every ranking score."""
EXAMS, SCHEDULED = "exam", "exam|election"
"""Patterns for a list's causes. What follows a calendar says little about the rest of the year."""
ANYWHERE = "*"


@cached_per_history
def asked_countries(history: History) -> Grid:
    """1 for every country, and for a territory from its first report: sooner would reveal that one is due."""
    if history.coverage.empty:
        raise Skipped("no curated shutdown list has been published by the as-of day")
    days = pd.date_range(history.coverage.index[0], history.as_of, unit="us")
    like = pd.DataFrame(0.0, days, sorted(COUNTRIES.union(history.shutdowns["country"])))
    return shaped(has_record(history, like).to_numpy(bool) | like.columns.isin(COUNTRIES), like)


def has_record(history: History, like: Grid) -> Grid:
    """1 from the first report of any shutdown."""
    first_report = history.shutdowns.groupby("country")["known_at"].min().reindex(like.columns)
    return shaped(first_report.to_numpy() <= like.index.to_numpy()[:, None], like)


@cached_per_history
def list_end(history: History) -> pd.Series:
    """On each day, the last day that a list covered; null before there was one."""
    ends = history.coverage.reset_index().groupby("known_at")["day"].max().cummax()
    return ends.reindex(asked_countries(history).index, method="ffill")


def list_age(history: History) -> np.ndarray:
    """Days since the list's end, as one column."""
    end = list_end(history)
    return np.asarray((end.index - end) / DAY)[:, None]


def covered_starts(history: History, cause: str = "", other_than: str | None = None) -> pd.DataFrame:
    """Starts whose cause fits the patterns, each known no sooner than a list covered its day."""
    listed = history.incidents[history.incidents["kind"] == "shutdown"]
    causes = listed["cause"].fillna("").str.lower()
    wanted = causes.str.contains(cause) & listed["start_day"].isin(history.coverage.index)
    if other_than:
        wanted &= ~causes.str.contains(other_than)
    starts = listed[wanted].groupby(["country", "start_day"], as_index=False)["known_at"].min()
    covered_at = history.coverage.reindex(starts["start_day"]).to_numpy()
    return starts.assign(known_at=np.maximum(starts["known_at"], covered_at))


def first_of_each(period: str, starts: pd.DataFrame) -> pd.DataFrame:
    """One start for each country and week, month or quarter, so that a burst counts once."""
    periods = starts.assign(period=starts["start_day"].dt.to_period(period))
    return periods.sort_values(["known_at", "start_day"]).drop_duplicates(["country", "period"])


def faded_count(starts: pd.DataFrame, half_life: float, history: History) -> Grid:
    """The known starts, halving in weight every `half_life` days back from the list's end, not from today."""
    like = asked_countries(history)
    return shaped(_faded(starts, like.columns, half_life, history), like)


def faded_days(half_life: float, history: History) -> np.ndarray:
    """The covered days under the same weights, as one column."""
    return _faded(_covered_days(history), [ANYWHERE], half_life, history)


def last_years_rate(history: History) -> Grid:
    """Starts a day over the last 365 days of the list."""
    like = asked_countries(history)
    starts = _in_last_year(covered_starts(history), like.columns, history)
    return shaped(starts / _in_last_year(_covered_days(history), [ANYWHERE], history), like)


def _covered_days(history: History) -> pd.DataFrame:
    """In the form of starts, so that a rate's denominator is counted just as its numerator is."""
    return history.coverage.rename_axis("start_day").reset_index().assign(country=ANYWHERE)


def _daily_sums(rows: pd.DataFrame, time: str, countries: Sequence[str], history: History) -> np.ndarray:
    sums = rows.groupby([time, "country"], as_index=False)["weight"].sum()
    return np.nan_to_num(to_grid(sums, "weight", list_end(history).index, countries, time).to_numpy())


def _faded(starts: pd.DataFrame, countries: Sequence[str], half_life: float, history: History) -> np.ndarray:
    weighted = starts.assign(weight=0.5 ** ((starts["known_at"] - starts["start_day"]) / DAY / half_life))
    arrived = _daily_sums(weighted, "known_at", countries, history)
    until_today = pd.DataFrame(arrived).ewm(halflife=half_life).sum().to_numpy()
    return np.asarray(until_today * 2 ** (list_age(history) / half_life))


def _in_last_year(starts: pd.DataFrame, countries: Sequence[str], history: History) -> np.ndarray:
    end = list_end(history).dropna()
    too_old = end.index[0] + end.searchsorted(starts["start_day"] + 365 * DAY) * DAY
    spans = starts.assign(weight=1, too_old=np.maximum(starts["known_at"], too_old))
    joined, left = (_daily_sums(spans, time, countries, history) for time in ("known_at", "too_old"))
    return np.where(np.isnan(list_age(history)), np.nan, (joined - left).cumsum(axis=0))
