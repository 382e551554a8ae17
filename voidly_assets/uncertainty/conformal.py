"""Conformal intervals and class-conditional sets, each from the outcomes known on its day.

MAPIE turns residuals into a half-width. The ACI step is taken here, because MAPIE's own judges an outcome
by the current interval, while ours arrive days late and must be judged by the interval that was issued.
"""

from functools import cache
from typing import Self

import numpy as np
import pandas as pd
from mapie.regression import SplitConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin

from voidly_assets.settings.uncertainty import UncertaintySettings
from voidly_assets.tables.uncertainty import INSUFFICIENT, SETS

ALPHAS = {"alpha": None, "alpha_no": 0, "alpha_yes": 1}
"""Each logged alpha, and the outcome that it is for."""
NO_SET = -1
RECALIBRATE_DAYS = 7
ALPHA_STEPS = 20
"""An alpha is applied rounded down to twentieths of the target, so that days can share a calibration."""
MAX_ALPHA = 0.5
"""However long the calm, an interval is never meant to miss more often than it holds."""
DECIMALS = 12
"""Calibrated models repeat their probabilities, and p + (1 - p) must reach 1."""


class _Logged(RegressorMixin, BaseEstimator):
    """A prefit model for MAPIE, whose one feature is the probability that was already forecast."""

    fitted_ = True

    def fit(self, p: np.ndarray, y: np.ndarray) -> Self:
        return self

    def predict(self, p: np.ndarray) -> np.ndarray:
        return p[:, 0]


def half_width(p: np.ndarray, y: np.ndarray, alpha: float, min_rows: int) -> float:
    """NaN with too few outcomes; the full range if `alpha` asks for more than they can show."""
    if len(y) < min_rows:
        return np.nan
    if len(y) * alpha <= 1 + 10**-DECIMALS:
        return 1.0
    conformal = SplitConformalRegressor(_Logged(), confidence_level=1 - alpha, prefit=True)
    _, bounds = conformal.conformalize(p[:, None], y).predict_interval(np.zeros((1, 1)))
    return float(bounds[0, 1, 0])


def _bounds(p: np.ndarray, width: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """An unknown width gives the full range."""
    return np.fmax(p - width, 0).round(DECIMALS), np.fmin(p + width, 1).round(DECIMALS)


def _set_codes(p: np.ndarray, of_negatives: float, of_positives: float) -> np.ndarray:
    """Positions in `SETS`. An outcome is in the set if the interval calibrated on it alone reaches it."""
    if np.isnan(of_negatives + of_positives):
        return np.full(len(p), NO_SET)
    return np.asarray((_bounds(p, of_negatives)[0] == 0) + 2 * (_bounds(p, of_positives)[1] == 1))


def _misses(p: np.ndarray, y: np.ndarray, width: np.ndarray, code: np.ndarray) -> np.ndarray:
    """For each of `ALPHAS`, whether each row missed; NaN where the row says nothing about that alpha."""
    lower, upper = _bounds(p, width)
    missed = [(y < lower) | (y > upper), code & 1 == 0, code & 2 == 0]
    counts = [np.isfinite(width), (code != NO_SET) & (y == 0), (code != NO_SET) & (y == 1)]
    return np.where(counts, missed, np.nan)


def _day_numbers(days: pd.Series) -> np.ndarray:
    return np.asarray(days.to_numpy("datetime64[D]").astype(int))


class _Record:
    """One model's forecasts in order of day, with their outcomes in the order that they became known."""

    def __init__(self, rows: pd.DataFrame, settings: UncertaintySettings) -> None:
        self.settings, self.day = settings, _day_numbers(rows["day"])
        self.p, self.y, self.width = (
            rows[name].to_numpy(float, copy=True) for name in ("p", "y", "half_width")
        )
        self.code = pd.Index(SETS).get_indexer(rows["prediction_set"])
        # Not even an outcome known on its own day may shape its own interval.
        known = np.maximum(_day_numbers(rows["known_at"]), self.day + 1)
        resolved = np.flatnonzero(np.isfinite(self.y))
        self.resolved = resolved[np.argsort(known[resolved], kind="stable")]
        self.known = known[self.resolved]
        self.calibrated = cache(self._calibrated)

    def _learned(self, after: int, until: int) -> np.ndarray:
        return self.resolved[slice(*np.searchsorted(self.known, [after, until], side="right"))]

    def _calibrated(self, on: int, alpha: float, outcome: int | None) -> float:
        rows = self._learned(on - self.settings.calibration_days, on)
        rows = rows if outcome is None else rows[self.y[rows] == outcome]
        return half_width(self.p[rows], self.y[rows], alpha, self.settings.min_calibration_rows)

    def adapted(self, alphas: np.ndarray, steps: np.ndarray, after: int, until: int) -> np.ndarray:
        """One ACI step a day, on the share of that day's newly known outcomes that were missed."""
        for on in range(after, until):
            rows = self._learned(on, on + 1)
            missed = _misses(self.p[rows], self.y[rows], self.width[rows], self.code[rows])
            judged = np.maximum(np.isfinite(missed).sum(axis=1), 1)
            slack = np.nansum(self.settings.alpha - missed, axis=1) / judged
            alphas = np.clip(alphas + steps * slack, 0, MAX_ALPHA)
        return alphas

    def issue(self, today: int, alphas: np.ndarray) -> slice:
        """Give the rows of `today` their half-width and set."""
        rows, week = slice(*np.searchsorted(self.day, [today, today + 1])), today - today % RECALIBRATE_DAYS
        applied = np.floor((alphas / self.settings.alpha * ALPHA_STEPS).round(6)) / ALPHA_STEPS
        self.width[rows], *of_classes = (
            self.calibrated(week, share * self.settings.alpha, outcome)
            for share, outcome in zip(applied, ALPHAS.values(), strict=True)
        )
        self.code[rows] = _set_codes(self.p[rows], *of_classes)
        return rows


def conformalize(
    new: pd.DataFrame, logged: pd.DataFrame, adaptive: bool, settings: UncertaintySettings
) -> pd.DataFrame:
    """One model's `new` forecasts, with intervals and sets. Sets always adapt; intervals do if `adaptive`.

    Both frames have `day`, `p`, `y` and `known_at`; `logged` also has what this function adds.
    """
    new = new.sort_values("day", kind="stable")
    logged = logged[logged["day"] < new["day"].min()].sort_values("day", kind="stable")
    record, first = _Record(pd.concat([logged, new[["day", "p", "y", "known_at"]]]), settings), len(logged)
    used = np.full((len(record.day), len(ALPHAS)), settings.alpha)
    moves = np.array([adaptive, True, True])
    alphas = np.where(moves, logged[list(ALPHAS)].to_numpy()[-1] if first else used[0], settings.alpha)
    steps, previous = settings.aci_step * moves, record.day[max(first - 1, 0)]
    for today in np.unique(record.day[first:]):
        alphas, previous = record.adapted(alphas, steps, previous, today), today
        used[record.issue(today, alphas)] = alphas
    lower, upper = _bounds(record.p[first:], record.width[first:])
    return new.assign(
        lower=lower,
        upper=upper,
        half_width=record.width[first:],
        prediction_set=pd.Categorical.from_codes(record.code[first:] - NO_SET, [INSUFFICIENT, *SETS]),
        **dict(zip(ALPHAS, used[first:].T, strict=True)),
    )
