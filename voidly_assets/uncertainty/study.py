"""Does the score predict error? Keep only the least uncertain forecasts, and see what error is left."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from voidly_assets.evaluation.metrics import Resample, interval
from voidly_assets.features.history import DAY
from voidly_assets.settings import Settings
from voidly_assets.tables.uncertainty import RISK_COVERAGE

BASELINE = "p(1-p)"
"""The Brier score that a calibrated forecast expects of itself."""
COVERAGES = np.arange(1, 21) / 20
Study = dict[str, Any]


def learn_weights(parts: np.ndarray, loss: np.ndarray) -> np.ndarray:
    """Least squares without negative weights, scaled to sum to 1; all 0 if no component tracks the loss."""
    weights, _ = nnls(parts - parts.mean(axis=0), loss - loss.mean())
    return np.asarray(weights / (weights.sum() or 1))


def with_learned_score(
    rows: pd.DataFrame, names: Sequence[str], days: int, refit_days: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """The last `days` of `rows`, scored by weights from outcomes known earlier; and the last such weights."""
    parts, loss, weights = rows[list(names)].to_numpy(), rows["loss"].to_numpy(), np.zeros(len(names))
    score, last = np.full(len(rows), np.nan), rows["day"].max()
    first = max(rows["known_at"].min() + refit_days * DAY, last - (days - 1) * DAY)
    for start in pd.date_range(first, last, freq=refit_days * DAY):
        known = (rows["known_at"] < start).to_numpy()
        weights = learn_weights(parts[known], loss[known])
        ahead = rows["day"].between(start, start + refit_days * DAY, inclusive="left").to_numpy()
        score[ahead] = parts[ahead] @ weights
    return rows.assign(learned=score)[np.isfinite(score)], weights


def risk_curve(score: np.ndarray, loss: np.ndarray, draws: Resample) -> np.ndarray:
    """The mean loss of the lowest-scored rows: a row per coverage, a column per draw.

    Rows tied at a cut-off are all kept in part, so their order cannot matter.
    """
    _, group, tied = np.unique(score.round(12), return_inverse=True, return_counts=True)
    below, tied = (tied.cumsum() - tied)[group], tied[group]
    risks = []
    for share in COVERAGES:
        kept = np.clip((share * len(score) - below) / tied, 0, 1)
        weight = draws.total(kept)
        risks.append(draws.total(kept * loss) / np.where(weight > 0, weight, np.nan))
    return np.array(risks)


def _against_baseline(curve: np.ndarray, baseline: np.ndarray, level: float) -> dict[str, Any]:
    excess, lower, upper = interval((curve - baseline).mean(axis=0), level)
    verdict = "better" if upper < 0 else "worse" if lower > 0 else "no_clear_difference"
    return {
        "risk": curve[:, 0],
        "area": curve[:, 0].mean(),
        "excess": excess,
        "excess_lower": lower,
        "excess_upper": upper,
        "verdict": "baseline" if curve is baseline else verdict,
    }


def _study(rows: pd.DataFrame, weights: np.ndarray, settings: Settings) -> Study:
    names, backtest = list(settings.uncertainty.weights), settings.backtest
    scores = {"published": rows["score"], **rows[["learned", *names]], BASELINE: rows["p"] * (1 - rows["p"])}
    loss, draws = (
        rows["loss"].to_numpy(),
        Resample.of(rows, backtest.draws, backtest.block_days, backtest.seed),
    )
    curves = {name: risk_curve(score.to_numpy(), loss, draws) for name, score in scores.items()}
    return {
        "n": len(rows),
        "first_day": rows["day"].min(),
        "last_day": rows["day"].max(),
        "brier": loss.mean(),
        "learned_weights": dict(zip(names, weights, strict=True)),
        "coverage": COVERAGES,
        "rankers": {
            name: _against_baseline(curve, curves[BASELINE], settings.gate.interval)
            for name, curve in curves.items()
        },
    }


def studies(scored: pd.DataFrame, settings: Settings) -> dict[str, Study]:
    """By model. Rows with a missing input are left out: their score is a penalty, not an estimate."""
    own, found = settings.uncertainty, {}
    usable = scored[scored["y"].notna() & (scored["missing"] == "")]
    for model, rows in usable.assign(loss=(usable["p"] - usable["y"]) ** 2).groupby("model"):
        rows, weights = with_learned_score(rows, list(own.weights), own.study_days, own.study_refit_days)
        # One block of days, or one country, leaves the bootstrap nothing to resample.
        if rows["day"].nunique() > settings.backtest.block_days and rows["country"].nunique() > 1:
            found[str(model)] = _study(rows, weights, settings)
    return found


def curves_table(found: Mapping[str, Study]) -> pd.DataFrame:
    rows = [
        (model, name, *point)
        for model, study in found.items()
        for name, ranker in study["rankers"].items()
        for point in zip(COVERAGES, ranker["risk"], strict=True)
    ]
    return pd.DataFrame(rows, columns=RISK_COVERAGE.names)
