"""What counts as a spike, and the 24 within-country features of the published spike forecaster."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import Grid, History, cached_per_history
from voidly_assets.features.windows import same_everywhere, steps_since, trailing

RATE_INPUTS = ("watched_countries", "country_day")


@dataclass(frozen=True)
class Spikes:
    """Each day's rate against the days before it."""

    mean: Grid
    std: Grid
    margin: Grid
    """The rise above the mean that makes a spike."""
    excess: Grid
    """The rise, in margins: 1 or more is a spike."""

    @property
    def happened(self) -> Grid:
        """1, 0, or NaN where the day cannot be judged."""
        return (self.excess >= 1).astype(float).where(self.excess.notna())


@cached_per_history
def find_spikes(history: History) -> Spikes:
    rule, rate = history.settings.targets, history.rate
    before = trailing(rate.shift(1), rule.spike_window_days, least=rule.spike_window_days // 2)
    mean, std = before.mean(), before.std()
    margin = (rule.spike_deviations * std).clip(lower=rule.spike_min_rise)
    return Spikes(mean, std, margin, (rate - mean) / margin)


def within_country_features(history: History) -> dict[str, Grid]:
    rate, days, spikes = history.rate, history.days, find_spikes(history)
    volume = np.log1p(history.measured)
    return {
        "anomaly_rate": rate,
        **{f"anomaly_rate_lag{n}": rate.shift(n) for n in (1, 2, 3, 7, 14)},
        **{f"anomaly_rate_mean{n}": trailing(rate, n).mean() for n in (3, 7, 14, 28)},
        **{f"anomaly_rate_std{n}": trailing(rate, n).std() for n in (7, 28)},
        "anomaly_rate_max7": trailing(rate, 7).max(),
        "escalation_gap": rate - spikes.mean,
        "escalation_z": (rate - spikes.mean) / spikes.std,
        "spike_today": spikes.happened,
        **{f"spike_count{n}": trailing(spikes.happened, n).sum() for n in (7, 28)},
        "days_since_spike": steps_since(spikes.happened).clip(upper=90),
        "log_volume": volume,
        "log_volume_mean7": trailing(volume, 7).mean(),
        "day_of_week": same_everywhere(days.day_of_week, rate),
        "day_of_month": same_everywhere(days.day, rate),
        "month_of_year": same_everywhere(days.month, rate),
    }


WITHIN_COUNTRY = FeatureSet(
    "within_country", within_country_features, "The published spike forecaster's 24 features.", RATE_INPUTS
)
