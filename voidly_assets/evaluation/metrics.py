"""Metrics with intervals that respect dependence: countries and time blocks are resampled, not rows.

A draw only reweights the cells of a country-by-block grid, so each metric is a few matrix products over
all draws at once. Every metric returns one value per draw, the first being the figure itself; an
undefined one is NaN.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd


@lru_cache(maxsize=8)
def _weights(countries: int, blocks: int, draws: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng(seed)
    by_country, by_block = (
        np.c_[np.ones(n), generator.multinomial(n, np.full(n, 1 / n), draws).T] for n in (countries, blocks)
    )
    return by_country, by_block


@dataclass(frozen=True)
class Resample:
    country: np.ndarray
    block: np.ndarray
    """Each row's country and time block, as positions in the weights."""
    by_country: np.ndarray
    by_block: np.ndarray
    """How often each is drawn: a column per draw."""

    @classmethod
    def of(cls, rows: pd.DataFrame, draws: int = 0, block_days: int = 14, seed: int = 0) -> "Resample":
        country, countries = pd.factorize(rows["country"], sort=True)
        block, blocks = pd.factorize((rows["day"].max() - rows["day"]).dt.days // block_days, sort=True)
        return cls(country, block, *_weights(max(len(countries), 1), max(len(blocks), 1), draws, seed))

    @classmethod
    def plain(cls, rows: int) -> "Resample":
        """No draws: just the figure."""
        return cls(np.zeros(rows, int), np.zeros(rows, int), np.ones((1, 1)), np.ones((1, 1)))

    def where(self, chosen: np.ndarray) -> "Resample":
        return replace(self, country=self.country[chosen], block=self.block[chosen])

    @property
    def cell(self) -> np.ndarray:
        return np.asarray(self.country * len(self.by_block) + self.block)

    def total(self, values: np.ndarray) -> np.ndarray:
        shape = len(self.by_country), len(self.by_block)
        cells = np.bincount(self.cell, values, shape[0] * shape[1]).reshape(shape)
        return np.asarray(((cells @ self.by_block) * self.by_country).sum(axis=0))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def brier(y: np.ndarray, p: np.ndarray, draws: Resample) -> np.ndarray:
    return _ratio(draws.total((p - y) ** 2), draws.total(np.ones(len(y))))


def brier_skill(y: np.ndarray, p: np.ndarray, reference: np.ndarray, draws: Resample) -> np.ndarray:
    return 1 - _ratio(draws.total((p - y) ** 2), draws.total((reference - y) ** 2))


def alert_scores(y: np.ndarray, alert: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    caught, alerts, positives = draws.total(y * alert), draws.total(alert), draws.total(y)
    return {
        "f1": _ratio(2 * caught, (alerts + positives) * (positives > 0)),
        "precision": _ratio(caught, alerts),
        "recall": _ratio(caught, positives),
    }


def _ranked(y: np.ndarray, p: np.ndarray, cell: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """At each score that a positive has, highest first: the weight of its positives, of the negatives
    at or above it, and of those tied with it; then the weight of all negatives."""
    from scipy.sparse import csr_array

    positive = y == 1
    levels = np.unique(-p[positive])

    def weigh(level: np.ndarray, cells: np.ndarray) -> np.ndarray:
        ones = np.ones(len(cells), weights.dtype)
        return np.asarray(csr_array((ones, (level, cells)), (len(levels) + 1, len(weights))) @ weights)

    level = np.searchsorted(levels, -p)
    tied = ~positive & (np.r_[levels, np.nan][level] == -p)
    negatives = weigh(level[~positive], cell[~positive]).cumsum(axis=0)
    positives, ties = weigh(level[positive], cell[positive]), weigh(level[tied], cell[tied])
    return positives[:-1], negatives[:-1], ties[:-1], negatives[-1]


def _auc(positives: np.ndarray, above: np.ndarray, ties: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    misordered = np.einsum("ij,ij->j", positives, above) - np.einsum("ij,ij->j", positives, ties) / 2
    return 1 - _ratio(misordered, positives.sum(axis=0) * negatives)


def ranking_scores(y: np.ndarray, p: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    """AUC, and PR-AUC as average precision."""
    weights = (draws.by_country[:, None] * draws.by_block).reshape(-1, draws.by_block.shape[1])
    ranked = positives, above, _, _ = _ranked(y, p, draws.cell, weights)
    caught = positives.cumsum(axis=0)
    # Weights are whole numbers, so the floor of 1 touches only levels that no positive was drawn for.
    precision = np.divide(caught, np.maximum(caught + above, 1), out=caught)
    pr_auc = _ratio(np.einsum("ij,ij->j", positives, precision), positives.sum(axis=0))
    return {"auc": _auc(*ranked), "pr_auc": pr_auc}


def auc(y: np.ndarray, p: np.ndarray) -> float:
    return float(ranking_scores(np.asarray(y), np.asarray(p), Resample.plain(len(y)))["auc"][0])


def within_country_auc(y: np.ndarray, p: np.ndarray, draws: Resample) -> np.ndarray:
    """The mean AUC of the countries that have both classes: it credits knowing when, not where."""
    each = np.full(draws.by_country.shape, np.nan)
    for country in np.unique(draws.country[y == 1]):
        rows = draws.country == country
        each[country] = _auc(*_ranked(y[rows], p[rows], draws.block[rows], draws.by_block))
    weights = draws.by_country * np.isfinite(each)
    return _ratio((np.nan_to_num(each) * weights).sum(axis=0), weights.sum(axis=0))


def interval(values: np.ndarray, level: float) -> tuple[float, float, float]:
    """The figure and its percentile interval, which is undefined if most draws are."""
    draws = values[1:][np.isfinite(values[1:])]
    if 2 * len(draws) < len(values):
        return float(values[0]), np.nan, np.nan
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return float(values[0]), float(lower), float(upper)
