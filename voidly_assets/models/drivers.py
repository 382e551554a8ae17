"""Which features moved a forecast most."""

import json

import numpy as np
import pandas as pd

from voidly_assets.files import plain
from voidly_assets.models.backtest import TrainedModel

MOST = 3


def _effects_against_typical(trained: TrainedModel, rows: pd.DataFrame) -> np.ndarray:
    """For learners without SHAP: the probability lost when one feature is set to its training median."""
    count = len(trained.features)
    values = np.tile(rows[trained.features].to_numpy(), (count, 1, 1))
    values[np.arange(count), :, np.arange(count)] = [[trained.typical[name]] for name in trained.features]
    varied = pd.concat([rows] * count, ignore_index=True)
    varied[trained.features] = values.reshape(-1, count)
    return trained.learner.predict(rows)[:, None] - trained.learner.predict(varied).reshape(count, -1).T


def drivers(trained: TrainedModel, rows: pd.DataFrame) -> list[str]:
    """One JSON list per row. SHAP effects are in log-odds, before any calibration."""
    if not trained.features:
        return ["[]"] * len(rows)
    effects, method = trained.learner.shap_values(rows), "shap"
    if effects is None:
        effects, method = _effects_against_typical(trained, rows), "against_median"
    largest = np.argsort(-np.abs(effects), kind="stable")[:, :MOST]
    columns = (
        np.array(trained.features)[largest].tolist(),
        plain(np.take_along_axis(rows[trained.features].to_numpy(), largest, axis=1)),
        plain(np.take_along_axis(effects, largest, axis=1)),
    )
    return [
        json.dumps(
            [
                {"feature": feature, "value": value, "effect": effect, "method": method}
                for feature, value, effect in zip(*row, strict=True)
                if effect != 0
            ]
        )
        for row in zip(*columns, strict=True)
    ]
