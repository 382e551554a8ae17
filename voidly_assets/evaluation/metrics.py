"""Metrics with intervals that respect dependence: countries and time blocks are resampled, not rows.

A draw only reweights the cells of a country-by-block grid, so each metric is a few matrix products over
all draws at once. Every metric returns one value per draw, the first being the figure itself; an
undefined one is NaN.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from scipy.sparse import coo_array, csr_array

BATCH = 32
"""Draws weighed at a time, so that they fit the processor's cache."""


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

    @cached_property
    def cell(self) -> np.ndarray:
        return np.asarray(self.country * len(self.by_block) + self.block)

    def by_country_totals(self, values: np.ndarray) -> np.ndarray:
        """A row for each country, however often it is drawn."""
        shape = len(self.by_country), len(self.by_block)
        return np.asarray(np.bincount(self.cell, values, shape[0] * shape[1]).reshape(shape) @ self.by_block)

    def total(self, values: np.ndarray) -> np.ndarray:
        return _dot(self.by_country_totals(values), self.by_country)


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
    influence = (own - ratio * theirs) / theirs.sum()
    clusters = [np.bincount(own, influence)[np.bincount(own) > 0] for own in (draws.country, draws.block)]
    variance = sum((sums**2).sum() * len(sums) / max(len(sums) - 1, 1) for sums in clusters)
    margin = ndtri((1 + level) / 2) * np.sqrt(variance) if max(map(len, clusters)) > 1 else np.nan
    return Estimate(float(1 - ratio), float(1 - ratio - margin), float(np.minimum(1 - ratio + margin, 1)))


def alert_scores(y: np.ndarray, alert: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    caught, alerts, positives = draws.total(y * alert), draws.total(alert), draws.total(y)
    return {
        "f1": _ratio(2 * caught, (alerts + positives) * (positives > 0)),
        "precision": _ratio(caught, alerts),
        "recall": _ratio(caught, positives),
    }


def _counts(group: np.ndarray, groups: int, cell: np.ndarray, cells: int) -> "coo_array":
    """The rows in each group and cell. Times the cells' weights, it gives each group's total weight."""
    from scipy.sparse import coo_array

    return coo_array((np.ones(len(cell), np.int32), (group, cell)), (groups, cells))


@dataclass(frozen=True)
class _Ranking:
    levels: np.ndarray
    """Each score that some positive has, highest first."""
    counts: "coo_array | csr_array"
    """Three blocks, by level: its positives; the negatives down to it from the one before; those that tie."""

    @classmethod
    def of(cls, y: np.ndarray, p: np.ndarray, cell: np.ndarray, cells: int, draws: int) -> "_Ranking":
        levels = np.unique(-p[y == 1])
        level = np.searchsorted(levels, -p)
        ranked = level < len(levels)
        level, cell, negative = level[ranked], cell[ranked], y[ranked] != 1
        tied = negative & (levels[level] == -p[ranked])
        group = np.r_[level + negative * len(levels), level[tied] + 2 * len(levels)]
        counts = _counts(group, 3 * len(levels), np.r_[cell, cell[tied]], cells)
        # Merging the rows of a cell pays only if there are draws.
        return cls(-levels, counts.tocsr() if draws > 1 else counts)

    def weighed(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By level and draw: the weight of its positives, of the negatives at or above it, and of ties."""
        found, passed, ties = (self.counts @ weights).reshape(3, len(self.levels), weights.shape[1])
        return found, _running(passed), ties


def _running(weights: np.ndarray) -> np.ndarray:
    """NumPy adds up narrow whole numbers faster than floats."""
    return weights.cumsum(axis=0, dtype=np.int32)


def _batches(draws: Resample) -> list[slice]:
    return [slice(start, start + BATCH) for start in range(0, draws.by_block.shape[1], BATCH)]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("ij,ij->j", a, b))


def ranking_scores(y: np.ndarray, p: np.ndarray, draws: Resample) -> dict[str, np.ndarray]:
    """AUC, and PR-AUC as average precision."""
    cells, count = len(draws.by_country) * len(draws.by_block), draws.by_block.shape[1]
    ranking, misordered, precise = _Ranking.of(y, p, draws.cell, cells, count), *np.empty((2, count))
    by_country, by_block = draws.by_country.astype(np.int32), draws.by_block.astype(np.int32)
    for batch in _batches(draws):
        weights = (by_country[:, None, batch] * by_block[:, batch]).reshape(cells, -1)
        found, above, ties = ranking.weighed(weights)
        found, caught = found.astype(float), _running(found)
        misordered[batch] = _dot(found, 2 * above - ties) / 2
        # Weights are whole numbers, so the floor of 1 touches only levels that no positive was drawn for.
        precise[batch] = _dot(found, caught / np.maximum(caught + above, 1))
    positives = draws.total(y)
    return {
        "auc": 1 - _ratio(misordered, positives * draws.total(1 - y)),
        "pr_auc": _ratio(precise, positives),
    }


def auc(y: np.ndarray, p: np.ndarray) -> float:
    return float(ranking_scores(np.asarray(y, float), np.asarray(p), Resample.plain(len(y)))["auc"][0])


def within_country_auc(y: np.ndarray, p: np.ndarray, draws: Resample) -> np.ndarray:
    """The mean AUC of the countries that have both classes: it credits knowing when, not where."""
    countries, span = len(draws.by_country), len(y) + 1
    # One ranking serves all countries if each one's scores lie wholly below those of the one before.
    stacked = np.unique(p, return_inverse=True)[1] - (draws.country + 1) * span
    ranking = _Ranking.of(y, stacked, draws.block, *draws.by_block.shape)
    positives, negatives = (draws.by_country_totals(y == label) for label in (1, 0))
    levels, by_block = len(ranking.levels), draws.by_block.astype(np.int32)
    of_country = _counts(-(ranking.levels // span) - 1, countries, np.arange(levels), levels)
    outranked = np.empty(positives.shape)
    for batch in _batches(draws):
        found, above, ties = ranking.weighed(by_block[:, batch])
        outranked[:, batch] = of_country @ (found * (above - ties / 2))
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
