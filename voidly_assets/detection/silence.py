"""Days on which a busy country stops reporting while the rest of the world carries on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.detection.counts import Counts, lately
from voidly_assets.settings.detector import DetectorSettings

# A country that sends this share of its usual volume is plainly online.
ONLINE_SHARE = 0.25
MIN_WITNESSES = 2


@dataclass(frozen=True)
class Silence:
    """Arrays by day and country."""

    usual: np.ndarray
    """Median daily volume."""
    quiet: np.ndarray
    """Far below that, while the world reports. Alone, it is a volunteer's day off."""
    silent: np.ndarray
    """Almost nothing, from a country that could be depended on."""


def find_silence(counts: Counts, settings: DetectorSettings) -> Silence:
    def recent(volume: np.ndarray, quantile: float, days: int = settings.baseline_days) -> np.ndarray:
        window = pd.DataFrame(volume).shift().rolling(days, settings.min_history_days)
        return np.asarray(window.quantile(quantile))

    measured = counts.volume
    # Days before a country's first measurement are not silence.
    volume = np.where(np.maximum.accumulate(measured) > 0, measured, np.nan)
    usual = recent(volume, 0.5)
    busy = usual >= settings.busy_measurements
    world_reports = _world_reports(busy, measured >= ONLINE_SHARE * usual, settings)[:, None]

    # Where other tests still arrive, it is one export that is missing, not the country.
    tests = counts.measured[:, counts.of("test")].sum(axis=1)
    silent = (measured <= settings.silent_share * usual) & (tests <= ONLINE_SHARE * recent(tests, 0.5))

    # A worldwide gap says nothing of how dependable a country is.
    volume[busy & ~world_reports & (measured < settings.busy_measurements)] = np.nan
    dependable = recent(volume, 0, settings.dependable_days) >= settings.busy_measurements
    dependable |= recent(volume, 0.25, settings.dependable_days) >= settings.very_busy_measurements
    stopped = silent & world_reports & busy & dependable & ~lately(silent, 1)
    for _ in range(settings.max_blackout_days - 1):
        stopped |= silent & world_reports & lately(stopped, 1)
    return Silence(usual, busy & world_reports & (measured < ONLINE_SHARE * usual), stopped)


def _world_reports(busy: np.ndarray, online: np.ndarray, settings: DetectorSettings) -> np.ndarray:
    """By day: were one busy country silent, enough of the others would be online to vouch for the source."""
    witnesses, others = (busy & online).sum(axis=1), busy.sum(axis=1) - 1
    return np.asarray((witnesses >= MIN_WITNESSES) & (witnesses >= (1 - settings.worldwide_share) * others))
