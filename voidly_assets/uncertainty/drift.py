"""The per-country calibration drift monitor."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from voidly_assets.features.history import Grid
from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.tables.uncertainty import INSUFFICIENT


def trailing_totals(values: pd.Series, on: pd.Series, country: pd.Series, like: Grid, days: int) -> Grid:
    """For each day and country of `like`, the sum of the `values` dated within the `days` that end there."""
    calendar = pd.date_range(end=like.index[-1], periods=len(like) + days - 1, unit="us")
    daily = values.groupby([on, country]).sum().unstack().reindex(index=calendar, columns=like.columns)
    return daily.astype(float).fillna(0).rolling(days).sum().loc[like.index]


def drift_grids(forecasts: pd.DataFrame, like: Grid, settings: UncertaintySettings) -> dict[str, Grid]:
    """The window runs over the days on which outcomes became known, so it is full whatever the horizon."""
    known = forecasts[forecasts["y"].notna()].assign(n=1)
    n, predicted, observed = (
        trailing_totals(known[name], known["known_at"], known["country"], like, settings.drift_days)
        for name in ("n", "p", "y")
    )
    predicted, observed = predicted / n.where(n > 0), observed / n.where(n > 0)
    drift = (100 * (observed - predicted)).round(6).where(n >= settings.drift_min_predictions)
    return {"n": n, "predicted": predicted, "observed": observed, "drift_pp": drift}


def monitor(
    forecasts: pd.DataFrame, countries: Sequence[str], day: pd.Timestamp, settings: UncertaintySettings
) -> pd.DataFrame:
    """One model's drift on `day`, a row for each country."""
    grids = drift_grids(forecasts, pd.DataFrame(index=[day], columns=countries), settings)
    rows = pd.DataFrame({name: grid.loc[day] for name, grid in grids.items()})
    drift, limit = rows["drift_pp"], settings.drift_points
    status = np.select(
        [drift.isna(), drift > limit, drift < -limit],
        [INSUFFICIENT, "under_predicting", "over_predicting"],
        "ok",
    )
    return rows.assign(day=day, status=status).rename_axis("country").reset_index()
