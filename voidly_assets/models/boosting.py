"""XGBoost learners."""

from typing import Any, Self

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY
from voidly_assets.models.declaration import Learner

PARAMETERS = {"max_depth": 4, "eta": 0.1, "subsample": 0.8, "colsample_bytree": 0.6, "min_child_weight": 5}
PRIOR_ROWS = 7
"""One outcome's worth: seven neighbouring rows share most of their week."""
MAX_BINS = 64
CALIBRATION_SHARE = 0.25
MAX_CALIBRATION_DAYS = 180
MIN_CALIBRATION_ROWS = 10
"""Of each class. With fewer, isotonic regression would only flatten the scores."""


def thinned(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Every n-th day, counting back from the newest. Neighbouring days share most of their label."""
    stride = -(-len(rows) // most)
    stride += stride % 7 == 0  # or only one weekday would be left
    return rows[(rows["day"].max() - rows["day"]) // DAY % stride == 0]


def as_matrix(rows: pd.DataFrame, features: list[str]) -> Any:
    import xgboost

    return xgboost.DMatrix(rows[features].to_numpy(), rows["y"].to_numpy(), nthread=1)


class Boosted(Learner):
    library = "xgboost"

    def __init__(self, rounds: int = 60, most_rows: int = 30_000, **parameters: Any) -> None:
        self.rounds, self.most_rows, self.parameters = rounds, most_rows, PARAMETERS | parameters

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        rows = thinned(rows, self.most_rows)
        return self.fit_matrix(as_matrix(rows, features), features, rows["y"])

    def fit_matrix(self, matrix: Any, features: list[str], y: pd.Series) -> Self:
        """`y` holds the labels of the rows that have any weight."""
        import xgboost

        start = (y.sum() + 0.5) / (len(y) + 1)
        fixed = {"objective": "binary:logistic", "base_score": start, "max_bin": MAX_BINS, "nthread": 1}
        self.features, self.booster = features, xgboost.train(fixed | self.parameters, matrix, self.rounds)
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.booster.inplace_predict(rows[self.features].to_numpy()), dtype=float)

    def shap_values(self, rows: pd.DataFrame) -> np.ndarray:
        import xgboost

        matrix = xgboost.DMatrix(rows[self.features].to_numpy(), nthread=1)
        return np.asarray(self.booster.predict(matrix, pred_contribs=True))[:, :-1]

    def gain(self) -> dict[str, float]:
        gains: dict[str, Any] = self.booster.get_score(importance_type="total_gain")
        return {self.features[int(name[1:])]: gain / sum(gains.values()) for name, gain in gains.items()}


class CalibratedBoosted(Boosted):
    """Boosted on earlier days, then calibrated by isotonic regression on later days that it has not seen."""

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        from sklearn.isotonic import IsotonicRegression

        first, last = rows["day"].min(), rows["day"].max()
        start = last - min((last - first) * CALIBRATION_SHARE, MAX_CALIBRATION_DAYS * DAY)
        earlier, later = rows[rows["known_at"] <= start], rows[rows["day"] >= start]
        counts = [(part["y"] == label).sum() for part in (earlier, later) for label in (0, 1)]
        self.calibration = None
        if min(counts) < MIN_CALIBRATION_ROWS:
            return super().fit(rows, features)
        super().fit(earlier, features)
        raw, y = super().predict(later), later["y"].to_numpy()
        # A step that rests on a few rows is drawn towards the base rate, or it would claim certainty.
        steps = pd.Series(IsotonicRegression().fit_transform(raw, y))
        size = steps.map(steps.value_counts())
        shrunk = (size * steps + PRIOR_ROWS * y.mean()) / (size + PRIOR_ROWS)
        self.calibration = IsotonicRegression(out_of_bounds="clip").fit(raw, shrunk)
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        raw = super().predict(rows)
        return raw if self.calibration is None else np.clip(self.calibration.predict(raw), 0, 1)
