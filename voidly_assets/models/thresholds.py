"""Alert thresholds, chosen from earlier out-of-sample predictions."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

MARGIN = 0.1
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
    """Halfway between the last score worth an alert and the next one down. Alerting on all is no rule."""
    scores, group = np.unique(-p, return_inverse=True)
    caught, alerts = np.bincount(group, y).cumsum()[:-1], np.bincount(group).cumsum()[:-1]
    if not caught.any():
        return _above(p.max())
    best = int(np.argmax(caught / (alerts + y.sum())))
    return float(-scores[best : best + 2].mean())


def _above(p: float) -> float:
    return float(1 + p) / 2


def choose_thresholds(past: pd.DataFrame, kind: str, base_rate: float) -> Thresholds:
    """A refit moves every score, so a threshold stays above the base rate, where a weak model hovers."""

    def threshold(rows: pd.DataFrame) -> float:
        least = base_rate + MARGIN * min(base_rate, 1 - base_rate)
        return max(best_f1_threshold(rows["y"].to_numpy(), rows["p"].to_numpy()), float(least))

    if not past["y"].any():
        return Thresholds(_above(base_rate))
    by_country = {
        str(country): threshold(rows)
        for country, rows in (past.groupby("country") if kind == "per_country" else ())
        if rows["y"].sum() >= MIN_COUNTRY_POSITIVES
    }
    return Thresholds(threshold(past), by_country)
