"""The uncertainty score of every country, model and day, each from what was known on that day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY, Grid
from voidly_assets.models.atlas import CLASSIFIER_V3_3, HORIZONS, MULTI_HORIZON
from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.uncertainty import components
from voidly_assets.uncertainty.drift import drift_grids, trailing_totals

BESIDE_CHAMPION = tuple(model.name for model in (*MULTI_HORIZON, CLASSIFIER_V3_3))
SAME_WEEK = MULTI_HORIZON[HORIZONS.index(7)].name


@dataclass(frozen=True)
class Surface:
    rows: pd.DataFrame
    """The `uncertainty` table, with each forecast's `y` and `known_at`."""
    today: pd.DataFrame
    """By country: `evidence_age_days`, `stale_evidence` and `n_observations`."""


def _ages(measured: pd.DataFrame, like: Grid, today: pd.Timestamp) -> Grid:
    """Days since each country was last `measured`. The last row counts up to `today`."""
    seen = measured.assign(last=measured["day"]).pivot(index="day", columns="country", values="last")
    last = seen.ffill().reindex(like.index, method="ffill").reindex(columns=like.columns)
    days = like.index[:-1].append(pd.DatetimeIndex([today])).to_numpy()
    ages = (days[:, None] - last.astype("datetime64[us]").to_numpy()) / DAY.to_timedelta64()
    return pd.DataFrame(ages, like.index, like.columns)


def surface(
    forecasts: pd.DataFrame,
    champion: str,
    countries: Sequence[str],
    measured: pd.DataFrame,
    drift_pp: pd.Series,
    as_of: pd.Timestamp,
    today: pd.Timestamp,
    settings: UncertaintySettings,
) -> Surface:
    """`drift_pp` is the monitor's result for `as_of`, by country; earlier days' drift is worked out here."""
    forecasts, models = forecasts[forecasts["country"].isin(countries)], [champion, *BESIDE_CHAMPION]
    days = pd.date_range(forecasts["day"].min() if len(forecasts) else as_of, as_of, unit="us")
    like = pd.DataFrame(np.nan, days, countries)
    cells = tuple(
        pd.Index(axis).get_indexer(forecasts[name])
        for axis, name in ((days, "day"), (countries, "country"), (models, "model"))
    )

    def cube(name: str) -> np.ndarray:
        """By day, country and model."""
        values = forecasts[name].to_numpy()
        filled = np.full((*like.shape, len(models)), None, values.dtype)
        filled[cells] = values
        return filled

    p, width, classifier = cube("p"), cube("half_width"), models.index(CLASSIFIER_V3_3.name)
    width[..., classifier] = components.threshold_proxy(p, cube("threshold"))[..., classifier]
    week = forecasts[forecasts["model"] == champion].assign(n=1)
    counts = trailing_totals(week["n"], week["day"], week["country"], like, settings.sample_days)
    drift, ages = drift_grids(week, like, settings)["drift_pp"], _ages(measured, like, today)
    drift.loc[as_of] = drift_pp.reindex(countries).astype(float)
    shared = {
        "data_age_factor": components.data_age_factor(ages, settings.age_scale_days),
        "calibration_drift_factor": components.calibration_drift_factor(drift),
        "sample_size_factor": components.sample_size_factor(counts),
        "cross_model_disagreement": components.cross_model_disagreement(
            p[..., 0], cube("own_p")[..., models.index(SAME_WEEK)], p[..., classifier]
        ),
    }

    # Once forecast, a country keeps its row on every day that the model ran, with a forecast or without.
    logged = np.isfinite(p)
    scored = logged.any(axis=1, keepdims=True) & np.maximum.accumulate(logged, axis=0)
    scored[-1] = True
    day, country, model = np.nonzero(scored)
    rows = pd.DataFrame(
        {
            "day": days[day],
            "country": pd.Categorical.from_codes(country, countries),
            "model": pd.Categorical.from_codes(model, models),
            "conformal_interval_width": width[scored],
            **{name: np.asarray(grid)[day, country] for name, grid in shared.items()},
            **{name: cube(name)[scored] for name in ("p", "y", "known_at")},
        }
    )
    age = ages.loc[as_of]
    facts = {
        "evidence_age_days": age.astype("Int64"),
        "stale_evidence": ~(age <= settings.max_evidence_age_days),
        "n_observations": counts.loc[as_of].astype(int),
    }
    return Surface(components.composite(rows, settings.weights), pd.DataFrame(facts))
