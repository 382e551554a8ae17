"""Backward-looking operations on grids."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from voidly_assets.features.history import Grid
from voidly_assets.features.trailing import Trailing

FAR = 730
"""Stands for "never" in a count of days."""


def trailing(grid: Grid, steps: int, least: int = 1) -> Trailing:
    """The window that ends with each row, of whatever is known in it. With fewer than `least`, NaN."""
    return Trailing(grid, steps, least)


def shaped(values: ArrayLike, like: Grid) -> Grid:
    return pd.DataFrame(np.broadcast_to(values, like.shape).astype(float), like.index, like.columns)


def same_everywhere(per_day: ArrayLike, like: Grid) -> Grid:
    return shaped(np.asarray(per_day)[:, None], like)


def steps_since(happened: Grid) -> Grid:
    position = np.arange(len(happened))[:, None]
    latest = np.maximum.accumulate(np.where(happened.to_numpy() > 0, position, -FAR), axis=0)
    return shaped(np.minimum(position - latest, FAR), happened)


def run_length(holds: Grid) -> Grid:
    """For how many rows on end, up to each, the condition has held."""
    count = holds.astype(float).cumsum()
    return count - count.where(holds == 0).ffill().fillna(0.0)


def days_to_events(events: pd.DataFrame, like: Grid) -> tuple[Grid, Grid]:
    """Days until the next, and since the last, of events that are announced ahead, such as elections."""
    until, since = shaped(FAR, like), shaped(FAR, like)
    today = like.index.to_numpy("datetime64[D]").astype(int)
    for country, rows in events[events["country"].isin(like.columns)].groupby("country"):
        days = np.r_[-np.inf, np.sort(rows["day"].to_numpy("datetime64[D]").astype(int)), np.inf]
        following = np.searchsorted(days, today, side="right")
        until[country] = np.minimum(days[following] - today, FAR)
        since[country] = np.minimum(today - days[following - 1], FAR)
    return until, since


def refit_days(like: Grid) -> pd.DatetimeIndex:
    return like.index[like.index.is_month_start]


def fits_in_force(fits: pd.DataFrame, like: Grid) -> Iterator[tuple[slice, pd.DataFrame]]:
    """Each monthly fit, with the rows of the grid that may use it."""
    for day, fit in fits.groupby("fitted_at"):
        yield slice(*like.index.searchsorted([day, day + pd.offsets.MonthBegin()])), fit


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Per day and country, the mean of the known values under that country's row of weights."""
    total = np.isfinite(values) @ weights.T
    return np.nan_to_num(values) @ weights.T / np.where(total > 0, total, np.nan)
