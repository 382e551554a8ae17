"""The six published baselines and `persistence`, as ordinary models."""

import zlib
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY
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
SEES_THE_FUTURE = "predict_yesterday"
HOLDER = "baseline_"
PRIOR_ROWS = 30
"""A country's own rate counts for half once it has this many rows."""
YEARLY_WEIGHT = 0.5
"""What a year counts for beside the one after it, so that the rate follows a country that has changed."""


def holder_name(target: str) -> str:
    return HOLDER + target


def is_baseline(name: str) -> bool:
    return name in (*KNOWABLE, SEES_THE_FUTURE) or name.startswith(HOLDER)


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


def _smoothed(positives: float, rows: float) -> float:
    """Never 0 or 1, however alike the rows."""
    return float((positives + 0.5) / (rows + 1))


class SmoothedRate(BaseRate):
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        self.rate = _smoothed(rows["y"].sum(), len(rows))
        return self


class CalibratedRate(Learner):
    """Each country's rate, on calm days and on others apart, shrunk towards the world's."""

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        weight = YEARLY_WEIGHT ** ((rows["day"].max() - rows["day"]) // (365 * DAY))
        weighted = pd.DataFrame({"positives": weight * rows["y"], "rows": weight})
        seen = weighted.groupby([rows["calm"], rows["country"]]).sum().reset_index("calm")
        self.world, self.countries = {}, {}
        for calm in (False, True):
            own = seen[seen["calm"] == calm]
            self.world[str(calm)] = world = _smoothed(own["positives"].sum(), own["rows"].sum())
            shrunk = (own["positives"] + PRIOR_ROWS * world) / (own["rows"] + PRIOR_ROWS)
            self.countries[str(calm)] = shrunk.to_dict()
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        other, calm = (
            rows["country"].map(self.countries[key]).astype(float).fillna(self.world[key])
            for key in ("False", "True")
        )
        return np.where(rows["calm"], calm, other)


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


def holder(target: Target) -> Model:
    """It holds a contested target, and issues its forecasts, until a model earns it."""
    doc = "The calibrated baseline: each country's shrunken rate, on calm days and on others."
    return Model(
        holder_name(target.name),
        target,
        (),
        CalibratedRate,
        doc,
        "reference",
        "holder",
        label_inputs=("calm",),
    )
