"""What other countries are doing: those in the region, or those that have behaved alike."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet, Fitted
from voidly_assets.features.history import Grid, History
from voidly_assets.features.regions import same_region
from voidly_assets.features.spikes import RATE_INPUTS, find_spikes
from voidly_assets.features.windows import (
    fits_in_force,
    refit_days,
    same_everywhere,
    shaped,
    trailing,
    weighted_mean,
)
from voidly_assets.tables.features import SIMILAR_COUNTRIES

MOST_SIMILAR = 5
Pool = Callable[[Grid], Grid]


def fit_similarity(history: History) -> pd.DataFrame:
    rate, countries, regional = history.rate, np.array(history.countries), same_region(history.countries)
    fits = [pd.DataFrame(columns=SIMILAR_COUNTRIES.names)]
    for day in refit_days(rate):
        alike = rate.loc[:day].tail(365).corr(min_periods=28).fillna(0.0).to_numpy(copy=True)
        np.fill_diagonal(alike, 0.0)
        closest = np.argsort(-alike, axis=1, kind="stable").argsort(axis=1) < MOST_SIMILAR
        a, b = np.nonzero((alike > 0) & (closest | (regional > 0)))
        values = (day, countries[a], countries[b], alike[a, b], closest[a, b], regional[a, b] > 0)
        fits.append(pd.DataFrame(dict(zip(SIMILAR_COUNTRIES.names, values, strict=True))))
    return pd.concat(fits[1:] or fits, ignore_index=True)


def pool_by_correlation(similar: pd.DataFrame, among: str, like: Grid) -> Pool:
    """Averages a grid over each country's neighbours, weighted as they were fitted at the time."""
    months = []
    for rows, fit in fits_in_force(similar[similar[among].astype(bool)], like):
        weights = np.zeros((like.shape[1],) * 2)
        index = like.columns.get_indexer
        weights[index(fit["country"]), index(fit["neighbour"])] = fit["correlation"]
        months.append((rows, weights))

    def pool(grid: Grid) -> Grid:
        pooled = np.full(grid.shape, np.nan)
        for rows, weights in months:
            pooled[rows] = weighted_mean(grid.to_numpy()[rows], weights)
        return shaped(pooled, grid)

    return pool


def _signals(history: History, pool: Pool, name: str, lag: int) -> dict[str, Grid]:
    rate = pool(history.rate).shift(lag)
    return {
        f"{name}_ar_lag{lag}": rate,
        f"{name}_event_rate_lag{lag}": pool(find_spikes(history).happened).shift(lag),
        f"{name}_ar_roll7": trailing(rate, 7).mean(),
    }


def regional_features(history: History, lag: int) -> dict[str, Grid]:
    weights = same_region(history.countries)
    return _signals(history, lambda g: shaped(weighted_mean(g.to_numpy(), weights), g), "region", lag)


def similar_features(history: History, similar: pd.DataFrame) -> dict[str, Grid]:
    return _signals(history, pool_by_correlation(similar, "closest", history.rate), "similar", 0)


def classifier_features(history: History, similar: pd.DataFrame) -> dict[str, Grid]:
    rate, spikes = history.rate, find_spikes(history)
    volume, pool = np.log1p(history.measured.fillna(0.0)), pool_by_correlation(similar, "same_region", rate)
    return {
        "anomaly_rate": rate,
        "log_volume": volume,
        "volume_change": volume - trailing(volume, 28).median(),
        "spike_size": spikes.excess,
        "rate_times_volume": rate * volume,
        "rate_times_spike": rate * spikes.excess,
        "spike_times_volume": spikes.excess * volume,
        "high_evidence": history.measured >= 1000,
        "rise_over_quarter": trailing(rate, 3).mean() - trailing(rate, 90).median(),
        "weekday": same_everywhere(history.days.day_of_week, rate),
        "month": same_everywhere(history.days.month, rate),
        "neighbour_block_rate7": pool(trailing(rate, 7).mean()),
        "neighbour_incidents7": pool(trailing(history.new_incidents, 7).sum()),
        "neighbour_max_rate7": pool(trailing(rate, 7).max()),
    }


SIMILARITY = Fitted(SIMILAR_COUNTRIES, fit_similarity)
_neighbourhood = partial(FeatureSet, inputs=RATE_INPUTS, asset="neighbourhood")
REGION_LAGGED = _neighbourhood(
    "region_lagged", partial(regional_features, lag=1), "The rest of the region, up to yesterday."
)
REGION_TODAY = _neighbourhood(
    "region_today", partial(regional_features, lag=0), "The rest of the region, up to today."
)
SIMILAR = _neighbourhood(
    "similar", similar_features, "The five countries whose rates have moved most alike.", fitted=(SIMILARITY,)
)
CLASSIFIER = FeatureSet(
    "classifier",
    classifier_features,
    "Today's evidence, with the region weighted by how alike its rates have moved.",
    DAILY_INPUTS,
    (SIMILARITY,),
)
