"""A learner for rare events: linear until the evidence pays for more."""

from typing import Any, Self

import numpy as np
import pandas as pd

from voidly_assets.models.boosting import MAX_BINS, thinned
from voidly_assets.models.declaration import Learner

MOST_DEVIATIONS = 8
VALIDATION_SHARE = 0.3
MIN_VALIDATION_POSITIVES = 100
"""On each side of the inner split. That is about fifteen events, as each makes seven rows positive."""
PENALTY_STEP = 3
TREES = {
    "objective": "binary:logistic",
    "max_depth": 3,
    "eta": 0.2,
    "colsample_bynode": 0.4,
    "max_bin": MAX_BINS,
    "nthread": 1,
    # A split must gain this much, so a short history grows no trees at all.
    "gamma": 8,
    "min_child_weight": 20,
    "reg_lambda": 100,
}
NEAR_MISS_WIDTH = 0.25
"""In margins. A week that peaks this far below the threshold counts as 27% of a spike."""


def _logistic(x: np.ndarray, target: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Ridge weights and intercept. A target between 0 and 1 counts as that much of a positive row."""
    from sklearn.linear_model import LogisticRegression

    shares = np.c_[1 - target, target]
    row, label = np.nonzero(shares)
    fitted = LogisticRegression(C=1 / penalty, solver="newton-cholesky").fit(
        x[row], label, shares[row, label]
    )
    return fitted.coef_[0], float(fitted.intercept_[0])


def _probability(log_odds: np.ndarray) -> np.ndarray:
    from scipy.special import expit

    return np.asarray(expit(log_odds))


class Shrunk(Learner):
    """Ridge logistic regression, then shallow trees on what it leaves unexplained."""

    library = "xgboost"

    def __init__(self, penalty: float, rounds: int = 30, most_rows: int = 30_000) -> None:
        self.penalty, self.rounds, self.most_rows = penalty, rounds, most_rows

    def target(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(rows["y"], float)

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        import xgboost

        sample = thinned(rows, self.most_rows)
        rows = sample if sample["y"].nunique() > 1 else rows
        self.features, values = features, rows[features].astype(float)
        spread = values.std()
        # A feature that has not varied yet gets no say.
        self.centre, self.spread = values.mean().to_numpy(), spread.where(spread > 1e-6).to_numpy()
        x, target = self._standardized(rows), self.target(rows)
        self.chosen_penalty = self._choose_penalty(rows.reset_index(drop=True), x, target)
        self.weights, self.intercept = _logistic(x, target, self.chosen_penalty)
        matrix = xgboost.DMatrix(x, target, base_margin=self._linear(x), nthread=1)
        self.booster = xgboost.train(TREES, matrix, self.rounds)
        return self

    def _choose_penalty(self, rows: pd.DataFrame, x: np.ndarray, target: np.ndarray) -> float:
        """By the log loss on the latest training days, of a fit on what was known before them."""
        start = rows["day"].quantile(1 - VALIDATION_SHARE)
        earlier, later = rows.index[rows["known_at"] <= start], rows.index[rows["day"] >= start]
        counts = [(rows["y"][part] == label).sum() for part in (earlier, later) for label in (0, 1)]
        if min(counts) < MIN_VALIDATION_POSITIVES:
            return self.penalty

        def loss(penalty: float) -> float:
            weights, intercept = _logistic(x[earlier], target[earlier], penalty)
            log_odds = x[later] @ weights + intercept
            return float((np.logaddexp(0, log_odds) - target[later] * log_odds).sum())

        return min((self.penalty / PENALTY_STEP, self.penalty, self.penalty * PENALTY_STEP), key=loss)

    def _standardized(self, rows: pd.DataFrame) -> np.ndarray:
        """An unknown value is taken as the training mean."""
        deviations = (rows[self.features].to_numpy(float) - self.centre) / self.spread
        return np.asarray(np.nan_to_num(deviations).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS))

    def _linear(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x @ self.weights + self.intercept)

    def _trees(self, x: np.ndarray, **options: Any) -> np.ndarray:
        import xgboost

        matrix = xgboost.DMatrix(x, base_margin=np.zeros(len(x)), nthread=1)
        return np.asarray(self.booster.predict(matrix, **options), float)

    def log_odds(self, rows: pd.DataFrame) -> np.ndarray:
        x = self._standardized(rows)
        return np.asarray(self._linear(x) + self._trees(x, output_margin=True))

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return _probability(self.log_odds(rows))

    def shap_values(self, rows: pd.DataFrame) -> np.ndarray:
        x = self._standardized(rows)
        return np.asarray(x * self.weights + self._trees(x, pred_contribs=True)[:, :-1])


class ShrunkOnExcess(Shrunk):
    """Learns from how near each week came to a spike, then scales its answer to the spikes themselves."""

    def target(self, rows: pd.DataFrame) -> np.ndarray:
        return _probability((rows["outcome"].to_numpy(float) - 1) / NEAR_MISS_WIDTH)

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        log_odds = super().fit(rows, features).log_odds(rows)
        (self.slope,), self.offset = _logistic(log_odds[:, None], super().target(rows), penalty=1)
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return _probability(self.slope * self.log_odds(rows) + self.offset)
