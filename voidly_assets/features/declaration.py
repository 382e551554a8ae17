"""How a set of features, and anything fitted for it, is declared."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.features.history import Grid, History
from voidly_assets.sources import LOADERS
from voidly_assets.tables.declaration import Table

KEY = ["day", "hour", "country"]
END_OF_DAY = 23
DAILY_INPUTS = ("watched_countries", "country_day", "incidents")
HISTORY_INPUTS = (
    *DAILY_INPUTS,
    *("series_day", "country_hour", "asn_day", "blocking_levels"),
    *(loader.name for loader in LOADERS if not loader.hindsight),
)
"""The assets behind every table that a `History` can be asked for."""


def check_name(name: str) -> None:
    """Names become assets and files."""
    if not re.fullmatch("[A-Za-z0-9_]+", name):
        raise InputError(f"the name {name!r} may hold only letters, digits and underscores")


@dataclass(frozen=True)
class Fitted:
    """A table learned from evidence, refitted monthly from the days before.

    A row of features uses only the fit in force on its day, so no fold can hold a fit from its future.
    """

    table: Table
    fit: Callable[[History], pd.DataFrame]


@dataclass(frozen=True)
class FeatureSet:
    name: str
    build: Callable[..., Mapping[str, Grid]]
    """Takes the history, then each of `fitted`; gives a grid per feature. Day t may use days up to t."""
    doc: str = "Your own features."
    inputs: tuple[str, ...] = HISTORY_INPUTS
    """The assets that it may read."""
    fitted: tuple[Fitted, ...] = ()
    asset: str | None = None
    """Sets with the same value share one asset."""

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def asset_name(self) -> str:
        return f"features_{self.asset or self.name}"

    def rows(self, history: History, fits: list[pd.DataFrame] | None = None) -> pd.DataFrame:
        fits = [fitted.fit(history) for fitted in self.fitted] if fits is None else fits
        rows = stack(self.build(history, *fits), np.float32)
        return rows.replace([np.inf, -np.inf], np.nan)


def stack(grids: Mapping[str, Grid], dtype: type = np.float64) -> pd.DataFrame:
    """Grids as one row per time and country, in the shape of the first."""
    first = next(iter(grids.values()))
    times, countries = first.index, first.columns
    hours = times.hour if times.name == "hour" else np.full(len(times), END_OF_DAY)
    key = {
        "day": times.normalize().repeat(len(countries)),
        "hour": np.repeat(hours, len(countries)).astype(np.int32),
        "country": countries.astype("str").take(np.tile(np.arange(len(countries)), len(times))),
    }
    values = {name: grid.reindex_like(first).to_numpy(dtype).ravel() for name, grid in grids.items()}
    return pd.DataFrame(key | values)
