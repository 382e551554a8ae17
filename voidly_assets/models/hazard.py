"""A learner for events with several separate causes, whose risks add up."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.models.declaration import Learner
from voidly_assets.models.shrunk import MOST_DEVIATIONS

BACKGROUND = "background"
"""The hazard that every row has."""
PRIOR_ROWS = 210
"""Positive rows that each prior is worth: thirty events, as each makes seven."""


class AdditiveHazard(Learner):
    """p = 1 - exp(-hazard), where the hazard is a weighted sum of the features that have a prior.

    Any other feature, such as a signal of the user's, multiplies that sum, under a ridge penalty.
    """

    def __init__(self, priors: Mapping[str, float]) -> None:
        self.priors = dict(priors)

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        from scipy.optimize import minimize

        self.terms = [name for name in features if name in self.priors]
        self.factors = [name for name in features if name not in self.priors]
        rows = rows.dropna(subset=self.terms)
        values = rows[self.factors].astype(float)
        self.centre, self.spread = values.mean().to_numpy(), values.std().where(lambda s: s > 1e-6).to_numpy()
        terms, factors = self._design(rows)
        positive, count = rows["y"].to_numpy() == 1, terms.shape[1]

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            """The negative log posterior and its gradient, with a gamma prior on each weight."""
            logs, slopes = parameters[:count], parameters[count:]
            weights, scale = np.exp(logs), np.exp(factors @ slopes)
            hazard = terms @ weights * scale
            chance = -np.expm1(-hazard[positive])
            by_hazard = np.ones(len(hazard))
            by_hazard[positive] = 1 - 1 / chance
            misfit = hazard[~positive].sum() - np.log(chance).sum()
            penalty = (weights - logs).sum() + slopes @ slopes / 2
            gradient = np.r_[(by_hazard * scale) @ terms * weights, (by_hazard * hazard) @ factors]
            return misfit / PRIOR_ROWS + penalty, gradient / PRIOR_ROWS + np.r_[weights - 1, slopes]

        best = minimize(loss, np.zeros(count + len(self.factors)), jac=True, method="L-BFGS-B").x
        self.weights, self.slopes = np.exp(best[:count]), best[count:]
        return self

    def _design(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The terms at their prior weights, and the factors standardized. What is unknown has no say."""
        terms = rows[self.terms].fillna(0.0).to_numpy(float) * [self.priors[name] for name in self.terms]
        factors = np.nan_to_num((rows[self.factors].to_numpy(float) - self.centre) / self.spread)
        background = np.full(len(rows), self.priors[BACKGROUND])
        return np.vstack([background, terms.T]).T, factors.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        terms, factors = self._design(rows)
        return np.asarray(-np.expm1(-(terms @ self.weights) * np.exp(factors @ self.slopes)))
