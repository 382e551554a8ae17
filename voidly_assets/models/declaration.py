"""A model is a declaration: a target, features and a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import FeatureSet, check_name
from voidly_assets.models.targets import Target

ROLES = ("benchmarked", "tracked", "holder", "contender")


class Learner(ABC):
    """For a learner that needs a row's day, country or outcome. A scikit-learn classifier needs none."""

    @abstractmethod
    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        """`rows` holds the key, `features`, `y`, `known_at`, `outcome` and, for durations, `censored`."""

    @abstractmethod
    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        """The probability of a 1. `rows` holds only the key and the features."""

    def shap_values(self, rows: pd.DataFrame) -> np.ndarray | None:
        return None

    def gain(self) -> dict[str, float]:
        return {}


@dataclass(frozen=True)
class Model:
    name: str
    target: Target
    features: tuple[FeatureSet, ...]
    learner: Callable[[], Any]
    """Makes a new scikit-learn-style classifier or `Learner`."""
    doc: str = "Your own model."
    family: str = "custom"
    role: Literal["contender", "holder", "tracked", "benchmarked"] = "contender"
    """All get the holdout. `tracked` adds rolling folds; `contender` also the placebo and the gate, where
    the `holder` is the baseline to beat."""
    threshold: Literal["pooled", "per_country", "half"] = "pooled"
    at_least: str | None = None
    """A model with a shorter horizon, whose probability this one never falls below."""
    variant_of: str | None = None
    """A model to report paired differences against."""
    label_inputs: tuple[str, ...] = ()
    """Columns of `labels` that a baseline reads."""

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def inputs(self) -> list[str]:
        return [self.target.name, *(features.name for features in self.features)]

    @property
    def library(self) -> str:
        maker = getattr(self.learner, "func", self.learner)
        return getattr(maker, "library", "scikitlearn")

    @property
    def sees_the_future(self) -> bool:
        return bool(set(self.label_inputs) - {"known_y", "calm"})

    @property
    def protocols(self) -> tuple[str, ...]:
        return ("holdout", "rolling", "shuffled")[: ROLES.index(self.role) + 1]

    @property
    def headline(self) -> str:
        """The forward protocol with the most rows."""
        return "rolling" if "rolling" in self.protocols else "holdout"


class Classifier(Learner):
    """Any scikit-learn-style classifier."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        # A column with no value yet teaches nothing, and some estimators refuse it.
        self.features = [name for name in features if rows[name].notna().any()]
        self.estimator.fit(rows[self.features].to_numpy(), rows["y"].to_numpy(int))
        return self

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return np.asarray(self.estimator.predict_proba(rows[self.features].to_numpy()))[:, 1]
