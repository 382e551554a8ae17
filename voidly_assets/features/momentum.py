"""Forecast v2's 30 further features, in the six published families."""

import numpy as np
import pandas as pd

from voidly_assets.features.contagion import CHAIN, chain_features
from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet
from voidly_assets.features.history import Grid, History
from voidly_assets.features.lead_lag import LEAD_LAG, leader_features
from voidly_assets.features.windows import FAR, days_to_events, run_length, shaped, steps_since, trailing

FAMILY_BY_PREFIX = {
    "momentum": "momentum",
    "acceleration": "acceleration",
    "volatility": "volatility",
    "event": "event_anticipation",
    "leader": "cross_country",
    "contagion": "contagion_chain",
}


def family_of(feature: str) -> str:
    return FAMILY_BY_PREFIX.get(feature.partition("_")[0], "v1_base")


def days_to_anniversary(history: History) -> Grid:
    """Until a year has passed since some incident became known, the nearest such day."""
    onsets = history.new_incidents
    until = np.full(onsets.shape, FAR)
    for day, country in zip(*np.nonzero(onsets.to_numpy()), strict=True):
        ahead = 365 - np.arange(len(onsets) - day) % 365
        until[day:, country] = np.minimum(until[day:, country], ahead)
    return shaped(until, onsets)


def momentum_features(history: History, pairs: pd.DataFrame, chain: pd.DataFrame) -> dict[str, Grid]:
    rate = history.rate
    change = {n: rate.diff(n) for n in (1, 3, 7)}
    mean = {n: trailing(rate, n).mean() for n in (3, 7, 14)}
    std = {n: trailing(rate, n).std() for n in (3, 7, 14, 30)}
    to_election, since_election = days_to_events(history.elections, rate)
    return {
        **{f"momentum_change{n}": change[n] for n in change},
        **{f"momentum_sign{n}": np.sign(change[n]) for n in change},
        "momentum_rising_days": run_length(change[1] > 0),
        "momentum_falling_days": run_length(change[1] < 0),
        "momentum_short_vs_long": mean[3] - mean[14],
        "momentum_week_on_week": mean[7].diff(7),
        **{f"acceleration_{n}day": change[n].diff(n) for n in change},
        **{f"volatility_std{n}": std[n] for n in (3, 14, 30)},
        **{f"volatility_cv{n}": std[n] / mean[n] for n in (7, 14)},
        "volatility_range14": trailing(rate, 14).max() - trailing(rate, 14).min(),
        "volatility_week_vs_month": std[7] / std[30],
        "event_days_to_election": to_election,
        "event_days_since_election": since_election,
        "event_election_this_week": to_election <= 7,
        "event_days_since_incident": steps_since(history.in_incident),
        "event_days_to_anniversary": days_to_anniversary(history),
        **leader_features(history, pairs),
        **chain_features(history, chain),
    }


MOMENTUM = FeatureSet(
    "momentum",
    momentum_features,
    "Forecast v2's 30 features of change, in six families.",
    (*DAILY_INPUTS, "elections"),
    (LEAD_LAG, CHAIN),
)
