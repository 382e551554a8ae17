"""Alert thresholds, chosen from earlier out-of-sample predictions."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

MIN_COUNTRY_POSITIVES = 20
"""Fewer, and a country keeps the pooled threshold."""


@dataclass(frozen=True)
class Thresholds:
    pooled: float = 0.5
    by_country: dict[str, float] = field(default_factory=dict)

    def of(self, countries: pd.Series) -> np.ndarray:
        if not self.by_country:
            return np.full(len(countries), self.pooled)
        return countries.map(self.by_country).astype(float).fillna(self.pooled).to_numpy()


def best_f1_threshold(y: np.ndarray, p: np.ndarray) -> float:
    """Halfway between the last score worth an alert and the next one down."""
    scores, group = np.unique(-p, return_inverse=True)
    caught, alerts = np.bincount(group, y).cumsum(), np.bincount(group).cumsum()
    best = int(np.argmax(caught / (alerts + y.sum())))
    return float(-scores[best : best + 2].mean())


def choose_thresholds(past: pd.DataFrame, kind: str) -> Thresholds:
    if not past["y"].any():
        return Thresholds()
    by_country = {
        str(country): best_f1_threshold(rows["y"].to_numpy(), rows["p"].to_numpy())
        for country, rows in (past.groupby("country") if kind == "per_country" else ())
        if rows["y"].sum() >= MIN_COUNTRY_POSITIVES
    }
    return Thresholds(best_f1_threshold(past["y"].to_numpy(), past["p"].to_numpy()), by_country)
