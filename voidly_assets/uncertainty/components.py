"""The five published components and their weighted sum. Each gives NaN where its input is missing."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

MISSING = 1.0
"""What a component without its input counts as: the worst that it could be."""


def data_age_factor(age_days: Any, scale_days: float) -> Any:
    return 1 - np.exp(-age_days / scale_days)


def calibration_drift_factor(drift_pp: Any) -> Any:
    return np.abs(drift_pp) / 100


def sample_size_factor(forecasts: Any) -> Any:
    return 1 / (1 + np.sqrt(forecasts))


def cross_model_disagreement(*probabilities: Any) -> Any:
    return np.std(probabilities, axis=0) / 0.5


def threshold_proxy(p: Any, threshold: Any) -> Any:
    """Stands in for the classifier's half-width: largest where its verdict could tip either way."""
    return 0.5 - np.minimum(np.abs(p - threshold), 0.5)


def composite(rows: pd.DataFrame, weights: Mapping[str, float]) -> pd.DataFrame:
    """`rows`, which has a column per component, with `score`, `largest_contributor` and `missing`."""
    names = list(weights)
    filled, bits = rows[names].fillna(MISSING), 2 ** np.arange(len(names))
    parts = filled.to_numpy() * list(weights.values())
    combinations = [",".join(compress(names, code & bits)) for code in range(2 ** len(names))]
    return rows.assign(
        **filled,
        score=parts.sum(axis=1),
        largest_contributor=pd.Categorical.from_codes(parts.argmax(axis=1), names),
        missing=pd.Categorical.from_codes(rows[names].isna().to_numpy() @ bits, combinations),
    )
