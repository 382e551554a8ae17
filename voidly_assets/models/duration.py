"""How long an open incident will last: a random survival forest, and Kaplan–Meier to beat."""

from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet
from voidly_assets.features.history import Grid, History, spanned
from voidly_assets.features.spikes import find_spikes
from voidly_assets.features.windows import run_length, trailing
from voidly_assets.models.boosting import thinned
from voidly_assets.models.declaration import Learner

HORIZON_DAYS = 7
TRAINING_ROWS = 2_000


def duration_features(history: History) -> dict[str, Grid]:
    """No calendar year: it tells how much follow-up an incident has had, and so whether it is censored."""
    rate, detected = history.rate, history.open_spells
    volume = np.log1p(history.measured.fillna(0.0))
    return {
        "incident_age": run_length(history.in_incident),
        "blackout": spanned(detected[detected["kind"] == "blackout"], "known_at", "stop", rate),
        "rise_over_quarter": rate - trailing(rate, 90).median(),
        "rate_vs_peak": rate - trailing(rate, 14).max(),
        "spike_size": find_spikes(history).excess,
        "log_volume": trailing(volume, 28).median(),
        "volume_change": volume - trailing(volume, 28).median(),
        "incident_share365": trailing(history.in_incident, 365).mean(),
        "incident_count365": trailing(history.new_incidents, 365).sum(),
    }


DURATION = FeatureSet(
    "duration", duration_features, "The age and strength of an open incident.", DAILY_INPUTS
)


def _survival(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows.assign(ended=~rows["censored"])[["ended", "outcome"]].to_records(index=False))


def _at_horizon(times: np.ndarray, curves: np.ndarray) -> np.ndarray:
    passed = np.searchsorted(times, HORIZON_DAYS, side="right")
    return np.clip(curves[..., passed - 1], 0, 1) if passed else np.ones(curves.shape[:-1])


class SurvivalForest(Learner):
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        from sksurv.ensemble import RandomSurvivalForest

        self.features = features
        self.forest = RandomSurvivalForest(30, max_depth=5, min_samples_leaf=15, random_state=0)
        rows = thinned(rows, TRAINING_ROWS)
        self.forest.fit(rows[features].fillna(0.0).to_numpy(), _survival(rows))
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        inputs = rows[self.features].fillna(0.0).to_numpy()
        curves = self.forest.predict_survival_function(inputs, return_array=True)
        return _at_horizon(self.forest.unique_times_, curves)


class KaplanMeier(Learner):
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        from sksurv.nonparametric import kaplan_meier_estimator

        times, curve = kaplan_meier_estimator(~rows["censored"].to_numpy(), rows["outcome"].to_numpy())
        self.still_open = float(_at_horizon(times, curve))
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.full(len(rows), self.still_open)
