"""Metrics with intervals that respect dependence: countries and time blocks are resampled, not rows.

A draw only reweights the cells of a country-by-block grid, so each metric is a few matrix products over
all draws at once. Every metric returns one value per draw, the first being the figure itself; an
undefined one is NaN.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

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


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


def skill_interval(
    y: np.ndarray, p: np.ndarray, reference: np.ndarray, draws: Resample, level: float
) -> Estimate:
    """Brier skill, with the variance between countries added to that between time blocks.

    Resampling both at once would count each cell's own noise three times, and a percentile as far out as
    a year of tries asks for would rest on one draw.
    """
    from scipy.special import ndtri

    own, theirs = (p - y) ** 2, (reference - y) ** 2
    if not theirs.sum():
        return Estimate(np.nan, np.nan, np.nan)
    ratio = own.sum() / theirs.sum()
    influence, variance = (own - ratio * theirs) / theirs.sum(), 0.0
    clusters = [np.unique(cluster, return_inverse=True)[1] for cluster in (draws.country, draws.block)]
    for sums in (np.bincount(cluster, influence) for cluster in clusters):
        variance += (sums**2).sum() * len(sums) / max(len(sums) - 1, 1)
    margin = ndtri((1 + level) / 2) * np.sqrt(variance) if max(map(np.max, clusters)) else np.nan
    return Estimate(float(1 - ratio), float(1 - ratio - margin), float(np.minimum(1 - ratio + margin, 1)))


def alert_scores(y: np.ndarray, alert: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    caught, alerts, positives = draws.total(y * alert), draws.total(alert), draws.total(y)
    return {
        "f1": _ratio(2 * caught, (alerts + positives) * (positives > 0)),
        "precision": _ratio(caught, alerts),
        "recall": _ratio(caught, positives),
    }


def _weigh(group: np.ndarray, groups: int, cell: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The total weight of each group of rows, in each draw."""
    from scipy.sparse import csr_array

    return np.asarray(csr_array((np.ones(len(cell)), (group, cell)), (groups, len(weights))) @ weights)


@dataclass(frozen=True)
class _Ranking:
    """A row for each score that some positive has, highest first, and a column per draw."""

    levels: np.ndarray
    positives: np.ndarray
    above: np.ndarray
    """Weight of the negatives that score as high or higher."""
    ties: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, p: np.ndarray, cell: np.ndarray, weights: np.ndarray) -> "_Ranking":
        positive = y == 1
        levels = np.unique(-p[positive])
        level = np.searchsorted(levels, -p)
        tied = ~positive & (np.r_[levels, np.nan][level] == -p)
        positives, negatives, ties = (
            _weigh(level[rows], len(levels) + 1, cell[rows], weights)[:-1]
            for rows in (positive, ~positive, tied)
        )
        return cls(-levels, positives, negatives.cumsum(axis=0, out=negatives), ties)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->j", a, b))


def ranking_scores(y: np.ndarray, p: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    """AUC, and PR-AUC as average precision."""
    weights = (draws.by_country[:, None] * draws.by_block).reshape(-1, draws.by_block.shape[1])
    ranking, positives = _Ranking.of(y, p, draws.cell, weights), draws.total(y)
    misordered = _dot(ranking.positives, ranking.above) - _dot(ranking.positives, ranking.ties) / 2
    caught = ranking.positives.cumsum(axis=0)
    # Weights are whole numbers, so the floor of 1 touches only levels that no positive was drawn for.
    precision = np.divide(caught, np.maximum(caught + ranking.above, 1), out=caught)
    return {
        "auc": 1 - _ratio(misordered, positives * draws.total(1 - y)),
        "pr_auc": _ratio(_dot(ranking.positives, precision), positives),
    }


def auc(y: np.ndarray, p: np.ndarray) -> float:
    return float(ranking_scores(np.asarray(y, float), np.asarray(p), Resample.plain(len(y)))["auc"][0])


def within_country_auc(y: np.ndarray, p: np.ndarray, draws: Resample) -> np.ndarray:
    """The mean AUC of the countries that have both classes: it credits knowing when, not where."""
    countries, span = len(draws.by_country), len(y) + 1
    # One ranking serves all countries if each one's scores lie wholly below those of the one before.
    stacked = np.unique(p, return_inverse=True)[1] - (draws.country + 1) * span
    ranking = _Ranking.of(y, stacked, draws.block, draws.by_block)
    positives, negatives = (
        _weigh(draws.country[y == label], countries, draws.block[y == label], draws.by_block)
        for label in (1, 0)
    )
    outranked = ranking.positives * (ranking.above - ranking.ties / 2)
    outranked = _weigh(-(ranking.levels // span) - 1, countries, np.arange(len(outranked)), outranked)
    misordered = outranked - positives * (negatives.cumsum(axis=0) - negatives)
    each = 1 - _ratio(misordered, positives * negatives)
    weights = draws.by_country * np.isfinite(each)
    return _ratio(_dot(np.nan_to_num(each), weights), weights.sum(axis=0))


def concordance(days: np.ndarray, ended: np.ndarray, p: np.ndarray) -> float:
    """Harrell's C: of the pairs in which one incident is known to have ended first, the share so ranked."""
    from sksurv.exceptions import NoComparablePairException
    from sksurv.metrics import concordance_index_censored

    try:
        return float(concordance_index_censored(ended, days, -p)[0])
    except (ValueError, NoComparablePairException):  # None has ended, or none outlasts one that has.
        return np.nan


def interval(values: np.ndarray, level: float) -> tuple[float, float, float]:
    """The figure and its percentile interval, which is undefined if most draws are."""
    draws = values[1:][np.isfinite(values[1:])]
    if 2 * len(draws) < len(values):
        return float(values[0]), np.nan, np.nan
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return float(values[0]), float(lower), float(upper)
