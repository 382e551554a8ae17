"""Tor's user counts as a witness: they collapse in a blackout, and surge when sites are blocked."""

import numpy as np
import pandas as pd

from voidly_assets.evidence.signals import as_published
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.sources.tor import SIGNAL_OF

MIN_USERS = 100
"""Estimates under this swing severalfold with one bridge's report."""
FACTOR = 2.0
MIN_PAST_DAYS = 14
QUARTILES_APART = 1.349
"""In standard deviations of a normal distribution."""


def tor_alarms(
    signals: pd.DataFrame, days: pd.DatetimeIndex, countries: pd.Index, settings: DetectorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Whether relay or bridge users fell, and whether they surged, by country and day of publication."""
    fell, surged = np.zeros((2, len(days), len(countries)), bool)
    for _, rows in signals[signals["name"].isin(SIGNAL_OF.values())].groupby("name"):
        users = as_published(rows).pivot(index="known_at", columns="country", values="value").asfreq("D")
        for found, alarms in zip((fell, surged), _alarms(users, settings), strict=True):
            found |= alarms.reindex(index=days, columns=countries, fill_value=False).to_numpy(bool)
    return fell, surged


def _alarms(users: pd.DataFrame, settings: DetectorSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    level = np.log1p(users)
    past = level.shift().rolling(max(settings.baseline_days, MIN_PAST_DAYS), MIN_PAST_DAYS)
    usual, noise = past.median(), (past.quantile(0.75) - past.quantile(0.25)) / QUARTILES_APART
    change, busy = level - usual, usual >= np.log1p(MIN_USERS)
    # When a large bridge stops reporting, every country's estimate moves.
    worldwide = change.where(busy).median(axis=1).where(busy.sum(axis=1) >= settings.min_countries, 0)
    own = change.sub(worldwide, axis=0)
    bar = np.maximum(settings.deviations * noise, np.log(FACTOR))
    return busy & (np.maximum(change, own) <= -bar), (users >= MIN_USERS) & (np.minimum(change, own) >= bar)
