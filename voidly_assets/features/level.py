"""Forecast v1's 39 features: where things stand, not where they are heading."""

import numpy as np

from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet
from voidly_assets.features.history import Grid, History, count_events
from voidly_assets.features.windows import run_length, same_everywhere, shaped, trailing

RISK_TIER_EDGES = (0.005, 0.03, 0.10, 0.25)
"""Shares of the past year spent in an incident."""


def other_tests_rate(history: History) -> Grid:
    """Blocked share across messenger and circumvention tests."""
    measured = blocked = shaped(0.0, history.rate)
    for name, (its_measured, its_blocked) in history.series("test").items():
        if name != "web_connectivity":
            measured, blocked = measured + its_measured.fillna(0.0), blocked + its_blocked.fillna(0.0)
    return blocked / measured


def level_features(history: History) -> dict[str, Grid]:
    rate, blocked, measured, days = history.rate, history.blocked, history.measured, history.days
    active, tools = history.in_incident, other_tests_rate(history)
    shutdowns = count_events(history.shutdowns, "known_at", rate)
    return {
        "block_rate": rate,
        **{f"block_rate_lag{n}": rate.shift(n) for n in (1, 2, 3, 7, 14)},
        **{f"block_rate_mean{n}": trailing(rate, n).mean() for n in (3, 7, 14, 30, 90)},
        "block_rate_std7": trailing(rate, 7).std(),
        "block_rate_min7": trailing(rate, 7).min(),
        **{f"block_rate_max{n}": trailing(rate, n).max() for n in (7, 30)},
        "blocked_count": blocked,
        **{f"blocked_count_mean{n}": trailing(blocked, n).mean() for n in (7, 14)},
        "measured_count": measured,
        "measured_count_mean7": trailing(measured, 7).mean(),
        "measured_vs_month": measured.fillna(0.0) / trailing(measured, 30).mean(),
        "days_measured7": trailing(rate, 7).count(),
        "in_incident": active,
        "incident_age": run_length(active),
        **{f"incident_count{n}": trailing(history.new_incidents, n).sum() for n in (7, 30, 90)},
        **{f"incident_days{n}": trailing(active, n).sum() for n in (7, 30)},
        "recent_shutdown": trailing(shutdowns, 30).sum() > 0,
        "shutdown_count365": trailing(shutdowns, 365).sum(),
        "risk_tier": shaped(np.digitize(trailing(active, 365).mean(), RISK_TIER_EDGES), rate),
        "tool_block_rate": tools,
        "tool_block_rate_mean7": trailing(tools, 7).mean(),
        "world_block_rate": same_everywhere(rate.median(axis=1), rate),
        "week": same_everywhere(days.isocalendar().week, rate),
        "month": same_everywhere(days.month, rate),
        "weekday": same_everywhere(days.day_of_week, rate),
        "weekend": same_everywhere(days.day_of_week >= 5, rate),
    }


LEVEL = FeatureSet("level", level_features, "Forecast v1's 39 level features.", (*DAILY_INPUTS, "series_day"))
