"""Everything known by one day, as grids with a row per day and a column per country."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.settings import Settings
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import COUNTRY_DAY, CURATED_COVERAGE, ELECTIONS, SERIES_DAY
from voidly_assets.tables.incidents import DETECTED, INCIDENTS, RETRACTIONS

Grid: TypeAlias = pd.DataFrame
DAY = pd.Timedelta(days=1)
DAYS_TO_JUDGE_BY, GRACE_DAYS = 90, 14
Arguments = ParamSpec("Arguments")
Derived = TypeVar("Derived")


def to_grid(
    rows: pd.DataFrame, value: str, index: pd.DatetimeIndex, countries: Sequence[str], time: str = "day"
) -> Grid:
    """Rows that are unique by time and country. A cell without one is NaN: unknown."""
    cells = np.full((len(index), len(countries)), np.nan)
    at, of = index.get_indexer(rows[time]), pd.Index(countries).get_indexer(rows["country"])
    inside = (at >= 0) & (of >= 0)
    cells[at[inside], of[inside]] = rows[value].to_numpy(float)[inside]
    return pd.DataFrame(cells, index, list(countries))


def count_events(events: pd.DataFrame, time: str, like: Grid) -> Grid:
    counts = events.groupby([time, "country"]).size().rename("n").reset_index()
    return to_grid(counts, "n", like.index, like.columns, time).fillna(0.0)


def spanned(spans: pd.DataFrame, first: str, stop: str, like: Grid) -> Grid:
    """1 from each span's `first` day up to, not including, its `stop` day; a null one never comes."""
    spans = spans[~(spans[stop] <= spans[first])]
    return (count_events(spans, first, like) - count_events(spans, stop, like)).cumsum().clip(0, 1)


def watched_countries(country_day: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    watch = settings.watch
    rows = country_day[country_day["source"] == watch.source]
    # A day without evidence from anywhere is the source's gap, and counts against no country.
    measured = rows.pivot(index="day", columns="country", values="measured")
    shares = (measured >= watch.min_measurements).expanding().mean()
    # One country more or less changes every fold, so one near the line must not come and go.
    lately = shares.iloc[min(DAYS_TO_JUDGE_BY, len(shares) - 1) :].tail(GRACE_DAYS)
    chosen = sorted(set(watch.countries)) or shares.columns[lately.max() >= watch.min_share_of_days]
    share = shares.tail(1).max().reindex(chosen, fill_value=0.0)
    return share.rename_axis("country").reset_index(name="share_of_days")


@dataclass(frozen=True, eq=False)
class History:
    """Tables load on first use, so a feature pays only for what it reads."""

    read: Callable[[Table], pd.DataFrame]
    as_of: pd.Timestamp
    countries: tuple[str, ...]
    """The watched ones."""
    settings: Settings

    @cached_property
    def country_day(self) -> pd.DataFrame:
        rows = self.read(COUNTRY_DAY)
        return rows[rows["source"] == self.settings.watch.source]

    @cached_property
    def everywhere(self) -> "History":
        """The same with every country that was ever measured, unless the settings name the countries."""
        if self.settings.watch.countries:
            return self
        return replace(self, countries=tuple(sorted(self.country_day["country"].unique())))

    @cached_property
    def days(self) -> pd.DatetimeIndex:
        if self.country_day.empty or not self.countries:
            watch = self.settings.watch
            raise Skipped(
                f"no country has {watch.min_measurements} {watch.source} measurements on "
                f"{watch.min_share_of_days:.0%} of days; name some in the watch.countries setting"
            )
        return pd.date_range(self.country_day["day"].min(), self.as_of, unit="us")

    @cached_property
    def rate(self) -> Grid:
        return to_grid(self.country_day, "rate", self.days, self.countries)

    @cached_property
    def measured(self) -> Grid:
        return to_grid(self.country_day, "measured", self.days, self.countries)

    @cached_property
    def blocked(self) -> Grid:
        return to_grid(self.country_day, "blocked", self.days, self.countries)

    @cached_property
    def series_rows(self) -> dict[tuple[str, str], pd.DataFrame]:
        """Rows of `series_day` by dimension and name."""
        rows = self.read(SERIES_DAY)
        return dict(iter(rows.groupby(["dimension", "name"])[["country", "day", "measured", "blocked"]]))

    def series(self, dimension: str) -> dict[str, tuple[Grid, Grid]]:
        """Measured and blocked counts in the watched countries, for each name in a dimension."""
        return {
            name: (
                to_grid(rows, "measured", self.days, self.countries),
                to_grid(rows, "blocked", self.days, self.countries),
            )
            for (its_dimension, name), rows in self.series_rows.items()
            if its_dimension == dimension
        }

    @cached_property
    def incidents(self) -> pd.DataFrame:
        return self.read(INCIDENTS)

    @cached_property
    def detected(self) -> pd.DataFrame:
        """Each spell for which something counted as an incident; `retracted_at` is null if it still does."""
        standing = RETRACTIONS.conform(self.incidents[self.incidents["origin"] == DETECTED])
        return pd.concat([standing, self.read(RETRACTIONS)], ignore_index=True)

    @cached_property
    def open_spells(self) -> pd.DataFrame:
        """Those that were known while they lasted, each open from `known_at` up to `stop`."""
        spells = self.detected.assign(stop=self.detected[["closed_at", "retracted_at"]].min(axis=1))
        return spells[~(spells["stop"] <= spells["known_at"])]

    @cached_property
    def shutdowns(self) -> pd.DataFrame:
        """One row for each country and day on which a curated list has a shutdown starting."""
        listed = self.incidents[self.incidents["kind"] == "shutdown"]
        return listed.groupby(["country", "start_day"], as_index=False)["known_at"].min()

    @cached_property
    def coverage(self) -> pd.Series:
        """By each day that a shutdown list covers, the first day on which one did."""
        return self.read(CURATED_COVERAGE).groupby("day")["known_at"].min()

    @cached_property
    def elections(self) -> pd.DataFrame:
        return self.read(ELECTIONS)

    @cached_property
    def in_incident(self) -> Grid:
        """1 while an incident was known to be open. Unlike its start and end, never revised."""
        return spanned(self.open_spells, "known_at", "stop", self.rate)

    @cached_property
    def new_incidents(self) -> Grid:
        """1 on the day an incident became known."""
        return count_events(self.open_spells, "known_at", self.rate)


def cached_per_history(derive: Callable[Arguments, Derived]) -> Callable[Arguments, Derived]:
    """For what several features and targets derive from a history, which is the last argument."""
    results: WeakKeyDictionary[Any, dict[Any, Derived]] = WeakKeyDictionary()

    @wraps(derive)
    def once(*arguments: Arguments.args, **_: Arguments.kwargs) -> Derived:
        known = results.setdefault(arguments[-1], {})
        if arguments[:-1] not in known:
            known[arguments[:-1]] = derive(*arguments, **_)
        return known[arguments[:-1]]

    return once
