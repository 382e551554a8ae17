"""Hours: which count as disrupted, and their features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import Grid, History, cached_per_history, to_grid
from voidly_assets.features.windows import run_length, same_everywhere, shaped, steps_since, trailing
from voidly_assets.tables.evidence import COUNTRY_HOUR, IODA_SIGNALS

HOURLY_INPUTS = ("watched_countries", "country_hour", "ioda_signals")
WEEK = 7 * 24


@dataclass(frozen=True)
class Hours:
    measured: Grid
    rise: Grid
    """OONI's blocked share above that of the week before."""
    drop: Grid
    """The largest share of its weekly median that any IODA signal has lost."""
    disrupted: Grid


@cached_per_history
def read_hours(history: History) -> Hours:
    counts, signals, rule = history.read(COUNTRY_HOUR), history.read(IODA_SIGNALS), history.settings.targets
    seen = pd.concat([counts[["hour", "country"]], signals[["hour", "country"]]])
    if seen.empty:
        raise Skipped("no hourly OONI counts or IODA signals")
    last = history.as_of + pd.Timedelta(hours=23)
    hours = pd.date_range(seen["hour"].min().normalize(), last, freq="h", unit="us", name="hour")
    countries = sorted(seen["country"].unique())
    measured, blocked = (to_grid(counts, n, hours, countries, "hour") for n in ("measured", "blocked"))
    usual = (trailing(blocked, WEEK, least=24).sum() / trailing(measured, WEEK).sum()).shift(1)
    rise = (blocked / measured).where(measured >= rule.series_min_measurements) - usual
    drop = shaped(np.nan, rise)
    for _, rows in signals.groupby("signal"):
        level = to_grid(rows, "value", hours, countries, "hour")
        median = trailing(level, WEEK, least=24).median().shift(1)
        drop = np.fmax(drop, 1 - level / median.where(median > 0))
    disrupted = (rise >= rule.hourly_rise) | (drop >= rule.hourly_signal_drop)
    return Hours(measured, rise, drop, disrupted.astype(float).where(rise.notna() | drop.notna()))


def hourly_features(history: History) -> dict[str, Grid]:
    hours = read_hours(history)
    volume = np.log1p(hours.measured.fillna(0.0))
    return {
        "rise": hours.rise,
        **{f"rise_mean{n}h": trailing(hours.rise, n).mean() for n in (3, 12)},
        "rise_std48h": trailing(hours.rise, 48).std(),
        "signal_drop": hours.drop,
        "signal_drop_max6h": trailing(hours.drop, 6).max(),
        **{f"disrupted_share{n}h": trailing(hours.disrupted, n).mean() for n in (6, 24, WEEK)},
        "disrupted_run": run_length(hours.disrupted == 1),
        "hours_since_disrupted": steps_since(hours.disrupted),
        "log_volume24h": trailing(volume, 24).mean(),
        "volume_change": trailing(volume, 3).mean() - trailing(volume, WEEK).mean(),
        "hour_of_day": same_everywhere(volume.index.hour, volume),
    }


HOURLY = FeatureSet("hourly", hourly_features, "Hourly OONI counts and IODA signals.", HOURLY_INPUTS)
