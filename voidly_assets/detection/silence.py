"""Days on which a busy country stops reporting while the rest of the world carries on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.detection.counts import TOTAL, Counts
from voidly_assets.settings.detector import DetectorSettings

# A country that sends this share of its usual volume is plainly online.
ONLINE_SHARE = 0.25


@dataclass(frozen=True)
class Silence:
    """Arrays by day and country."""

    usual: np.ndarray
    """Median daily volume."""
    sudden: np.ndarray
    """Silent today, after being busy on every recent day."""
    world_reports: np.ndarray
    """By day alone."""


def find_silence(counts: Counts, settings: DetectorSettings) -> Silence:
    def recent(volume: pd.DataFrame) -> "pd.api.typing.Rolling":
        return volume.shift().rolling(settings.baseline_days, min_periods=settings.min_history_days)

    measured = counts.measured[:, TOTAL]
    # Days before a country's first measurement are not silence.
    volume = pd.DataFrame(measured).where(np.maximum.accumulate(measured, axis=0) > 0)
    usual = recent(volume).median().to_numpy()
    busy = usual >= settings.busy_measurements
    others = busy.sum(axis=1) - 1
    online = (busy & (measured >= ONLINE_SHARE * usual)).sum(axis=1)
    world_reports = (online >= settings.min_countries - 1) & (
        online > (1 - settings.worldwide_share) * others
    )

    # A worldwide gap says nothing of how steady a country is.
    volume.loc[~world_reports & (others >= 0)] = np.nan
    steady = recent(volume).min().to_numpy() >= settings.busy_measurements
    # Where other tests still arrive, it is one export that is missing, not the country.
    tests = counts.measured[:, counts.of("test")].sum(axis=1)
    tests_stopped = tests <= ONLINE_SHARE * recent(pd.DataFrame(tests)).mean().to_numpy()
    silent = (measured <= settings.silent_share * usual) & tests_stopped
    return Silence(usual, steady & silent & world_reports[:, None], world_reports)
