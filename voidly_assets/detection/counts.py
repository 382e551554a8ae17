"""The evidence as dense arrays, indexed by day, series and country."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

TOTAL = 0
"""Index of the series that holds each country's totals."""
# Methods split the blocked count alone, so they have no rate of their own.
DIMENSIONS = ("category", "domain", "test")
TOTAL_AS_A_TEST = ("test", "web_connectivity")


@dataclass(frozen=True)
class Counts:
    days: np.ndarray
    """Every day from the first evidence to the as-of day."""
    series: list[tuple[str, str]]
    """Dimension and name."""
    countries: list[str]
    measured: np.ndarray
    blocked: np.ndarray

    def of(self, dimension: str) -> list[int]:
        return [index for index, (kind, _) in enumerate(self.series) if kind == dimension]


def dense_counts(country_day: pd.DataFrame, series_day: pd.DataFrame, as_of: date) -> Counts:
    """A cell without a row has no measurements. Rows after `as_of` are left out."""
    dimension, dimensions = pd.factorize(series_day["dimension"], sort=True)
    name, names = pd.factorize(series_day["name"], sort=True)
    pair = dimension * len(names) + name
    slots = np.full(len(dimensions) * len(names), -1)
    series = [("total", "")]
    for code in np.flatnonzero(np.bincount(pair)):
        key = (dimensions[code // len(names)], names[code % len(names)])
        if key[0] in DIMENSIONS and key != TOTAL_AS_A_TEST:
            slots[code] = len(series)
            series.append(key)

    frames = (country_day, series_day)
    coded = [pd.factorize(frame["country"]) for frame in frames]
    countries = pd.Index(sorted({country for _, found in coded for country in found}))
    row_days = [frame["day"].to_numpy().astype("datetime64[D]").view(np.int64) for frame in frames]
    last = np.datetime64(as_of, "D").astype(np.int64)
    first = min(day.min(initial=last) for day in row_days)

    shape = (last - first + 1, len(series), len(countries))
    measured, blocked = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for frame, day, slot, (code, found) in zip(frames, row_days, (TOTAL, slots[pair]), coded, strict=True):
        used = (day <= last) & (slot >= 0)
        cells = (((day - first) * shape[1] + slot) * shape[2] + countries.get_indexer(found)[code])[used]
        measured.ravel()[cells] = frame["measured"].to_numpy(np.float32)[used]
        blocked.ravel()[cells] = frame["blocked"].to_numpy(np.float32)[used]
    days = np.arange(first, last + 1).astype("datetime64[D]")
    return Counts(days, series, list(countries), measured, blocked)


def lately(values: np.ndarray, days: int) -> np.ndarray:
    """The maximum over the previous `days`; for flags, whether any was up."""
    most = np.zeros_like(values)
    for back in range(1, days + 1):
        np.maximum(most[back:], values[:-back], out=most[back:])
    return most
