"""The six published baselines and `persistence`, as ordinary models."""

import zlib
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.models.declaration import Learner, Model
from voidly_assets.models.targets import Target

KNOWABLE = (
    "country_base_rate",
    "base_rate_constant",
    "persistence",
    "always_zero",
    "always_one",
    "random_with_base_rate",
)
"""All but `predict_yesterday`, whose label covers days that have not happened."""
BASELINES = (*KNOWABLE, "predict_yesterday")


class BaseRate(Learner):
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        self.rate = float(rows["y"].mean())
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.full(len(rows), self.rate)


class Always(BaseRate):
    def __init__(self, answer: float) -> None:
        self.answer = answer

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.full(len(rows), self.answer)


class RandomDraw(BaseRate):
    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        seed = zlib.crc32(str(rows["day"].min()).encode())
        return (np.random.default_rng(seed).random(len(rows)) < self.rate).astype(float)


class CountryRate(BaseRate):
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        self.rates = rows.groupby("country")["y"].mean().to_dict()
        return super().fit(rows, features)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return rows["country"].map(self.rates).astype(float).fillna(self.rate).to_numpy()


class Repeat(BaseRate):
    """Repeats its one input."""

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        (self.column,) = features
        return super().fit(rows, features)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return rows[self.column].fillna(self.rate).to_numpy(float)


def baselines(target: Target) -> list[Model]:
    baseline = partial(Model, target=target, features=(), family="baseline", threshold="half")
    return [
        baseline("always_zero", learner=partial(Always, 0.0)),
        baseline("always_one", learner=partial(Always, 1.0)),
        baseline("base_rate_constant", learner=BaseRate),
        baseline("predict_yesterday", learner=Repeat, label_inputs=("previous_y",)),
        baseline("country_base_rate", learner=CountryRate, threshold="pooled"),
        baseline("random_with_base_rate", learner=RandomDraw),
        baseline("persistence", learner=Repeat, label_inputs=("known_y",)),
    ]
