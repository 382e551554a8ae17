"""The evidence as dense arrays, indexed by day, series and country."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from voidly_assets.detection.topics import Series

TOTAL, CATEGORY_SUM = 0, 1
"""Indices of a country's true totals, and of the sum of its categories.

OONI counts a measurement in a category once for each national list that has its site. So the categories
are not parts of the total: their sum is up to six times as large, and has another blocked share.
"""

# Methods split the blocked count alone, so they have no rate of their own.
DIMENSIONS = ("category", "domain", "test")
COUNTED = ("measured", "blocked")
TOTAL_AS_A_TEST = ("test", "web_connectivity")


@dataclass(frozen=True)
class Counts:
    days: pd.DatetimeIndex
    """Every day from the first evidence to the as-of day."""
    series: list[Series]
    countries: pd.Index
    measured: np.ndarray
    blocked: np.ndarray
    volume: np.ndarray
    """By day and country: web measurements, however they were counted."""

    def of(self, dimension: str, among: Collection[str] | None = None) -> list[int]:
        return [
            index
            for index, (kind, name) in enumerate(self.series)
            if kind == dimension and (among is None or name in among)
        ]

    @property
    def rate(self) -> np.ndarray:
        return np.asarray(self.blocked / np.maximum(self.measured, 1))


def _cells(rows: pd.DataFrame, axes: Mapping[str, pd.Index]) -> np.ndarray:
    """Each row's place among those that the axes span, counted from 1; 0 outside them."""
    cells, inside = np.zeros(len(rows), int), np.ones(len(rows), bool)
    for column, axis in axes.items():
        place = _positions(axis, rows[column])
        cells, inside = cells * len(axis) + place, inside & (place >= 0)
    return (cells + 1) * inside


def dense(rows: pd.DataFrame, *values: str, **axes: pd.Index) -> list[np.ndarray]:
    """Each of `values`, summed over the cells that the axes span. Each axis is named after its column."""
    cells, shape = _cells(rows, axes), [len(axis) for axis in axes.values()]
    sums = (np.bincount(cells, rows[value].to_numpy(float), 1 + math.prod(shape))[1:] for value in values)
    return [one.astype(np.float32).reshape(shape) for one in sums]


def _positions(axis: pd.Index, values: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    return np.asarray(np.append(axis.get_indexer(distinct), -1)[codes])


def dense_counts(country_day: pd.DataFrame, series_day: pd.DataFrame, as_of: date) -> Counts:
    """A cell without a row has no measurements. Rows after `as_of` are left out."""
    grouped = series_day.groupby(["dimension", "name"])
    pairs: list[Series] = list(grouped.size().index)
    wanted = [code for code, pair in enumerate(pairs) if pair[0] in DIMENSIONS and pair != TOTAL_AS_A_TEST]
    series = [("total", ""), ("total", "categories"), *(pairs[code] for code in wanted)]

    last = pd.Timestamp(as_of)
    first = min([last, *(rows["day"].min() for rows in (country_day, series_day) if len(rows))])
    days = pd.date_range(first, last, unit="us")
    countries = pd.Index(sorted({*country_day["country"].unique(), *series_day["country"].unique()}))

    totals, parts = country_day[~country_day["by_category"]], series_day.assign(code=grouped.ngroup())
    measured, blocked = np.zeros((2, len(days), len(series), len(countries)), np.float32)
    measured[:, TOTAL], blocked[:, TOTAL] = dense(totals, *COUNTED, day=days, country=countries)
    measured[:, CATEGORY_SUM + 1 :], blocked[:, CATEGORY_SUM + 1 :] = dense(
        parts, *COUNTED, day=days, code=pd.Index(wanted), country=countries
    )
    (volume,) = dense(country_day, "measured", day=days, country=countries)
    counts = Counts(days, series, countries, measured, blocked, volume)

    # Where the true total is known, the categories are scaled down to it, so that no measurement is
    # evidence six times over.
    categories, total = counts.of("category"), measured[:, TOTAL]
    summed = np.maximum(measured[:, categories].sum(axis=1), 1)
    scale = np.where(total > 0, np.minimum(total / summed, 1), 1)[:, None]
    for cube in (measured, blocked):
        cube[:, categories] *= scale
        cube[:, CATEGORY_SUM] = cube[:, categories].sum(axis=1)
    return counts


def lately(values: np.ndarray, days: int) -> np.ndarray:
    """The maximum over the previous `days`; for flags, whether any was up."""
    most = np.zeros_like(values)
    for back in range(1, days + 1):
        np.maximum(most[back:], values[:-back], out=most[back:])
    return most


def or_lately(values: np.ndarray, days: int) -> np.ndarray:
    """The same, with the day itself."""
    return np.asarray(np.maximum(values, lately(values, days)))
