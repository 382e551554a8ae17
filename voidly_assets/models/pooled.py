"""Our own incident forecaster: one small model of all countries, as no country has enough incidents."""

from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.features.outlook import OUTLOOK
from voidly_assets.models.declaration import Learner, Model
from voidly_assets.models.questions import INCIDENT_7DAY

PRIOR_LOG_ODDS = {"incident_open": 2.0, "incident_showed_today": 3.0}
"""What each feature is taken to add before any evidence; 1 for the others."""
PRIOR_DEVIATION = 1.5
ROWS_PER_OUTCOME = 7
"""Seven neighbouring rows share most of their week, so together they count as one."""


class MonotoneLogistic(Learner):
    """Logistic regression in which no weight is negative, so a few events cannot turn a sign around."""

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        from scipy.optimize import minimize
        from scipy.special import expit

        self.features = features
        x, y = np.c_[np.ones(len(rows)), self._inputs(rows)], rows["y"].to_numpy(float)
        prior = np.array([-8.0, *(PRIOR_LOG_ODDS.get(name, 1.0) for name in features)])
        precision = np.r_[0.01, np.full(len(features), PRIOR_DEVIATION**-2)]

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds, gap = x @ weights, weights - prior
            value = (
                np.logaddexp(0, log_odds) - y * log_odds
            ).sum() / ROWS_PER_OUTCOME + precision @ gap**2 / 2
            return value, (expit(log_odds) - y) @ x / ROWS_PER_OUTCOME + precision * gap

        bounds = [(None, None), *[(0, None)] * len(features)]
        fitted = minimize(loss, prior, jac=True, bounds=bounds, options={"ftol": 1e-12}).x
        self.intercept, self.weights = float(fitted[0]), fitted[1:]
        return self

    def _inputs(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(np.nan_to_num(rows[self.features].to_numpy(float)))

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        from scipy.special import expit

        return np.asarray(expit(self.intercept + self._inputs(rows) @ self.weights))

    def shap_values(self, rows: pd.DataFrame) -> np.ndarray:
        """Against a country of which nothing is known."""
        return np.asarray(self._inputs(rows) * self.weights)


INCIDENT_POOLED = Model(
    "incident_pooled",
    INCIDENT_7DAY,
    (OUTLOOK,),
    MonotoneLogistic,
    "One model of every measured country, from its level, record, elections and any open incident.",
    "forecast",
)
