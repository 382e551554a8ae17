"""Days on which a series is blocked more than usual, and more than in the rest of the world."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.baseline import to_angle, to_rate, usual_and_noise
from voidly_assets.detection.counts import CATEGORY_SUM, TOTAL, Counts, lately, or_lately
from voidly_assets.settings.detector import DetectorSettings

# Countries take in a fault at different speeds, so it is remembered after most have.
FAULT_MEMORY_DAYS = 7
# A country that rises this many times as far as the others has an event of its own.
BEYOND_A_FAULT = 3


@dataclass(frozen=True)
class Alarms:
    """Arrays by day, series and country."""

    rate: np.ndarray
    usual: np.ndarray
    rise: np.ndarray
    deviations: np.ndarray
    """The rise, in standard deviations of the series' own noise."""
    comparable: np.ndarray
    """It has a history, and no worldwide fault."""
    judged: np.ndarray
    """It also has enough measurements."""
    raised: np.ndarray
    repeated: np.ndarray
    overwhelming: np.ndarray

    @property
    def unusual(self) -> np.ndarray:
        """Worth reporting. A lone, modest alarm is usually a broken probe."""
        return np.asarray(self.repeated | self.overwhelming)


def find_alarms(counts: Counts, settings: DetectorSettings) -> Alarms:
    rate = counts.rate
    angle = to_angle(rate)
    usual_angle, noise = usual_and_noise(angle, counts.measured, settings)
    usual = to_rate(usual_angle)
    has_history, enough = np.isfinite(noise), counts.measured >= settings.min_measurements
    faulty = _worldwide(rate - usual, (angle - usual_angle) / noise, has_history & enough, settings)
    comparable = has_history & ~faulty

    # Testing more of what was always blocked, or a category that is new or faulty, must not lift a total.
    shift = _shift_by_mix(np.where(comparable, usual, rate), usual[:, CATEGORY_SUM], counts)
    for total in (TOTAL, CATEGORY_SUM):
        usual[:, total] += shift * has_history[:, CATEGORY_SUM]
        usual_angle[:, total] = to_angle(usual[:, total])

    rise, deviations, judged = rate - usual, (angle - usual_angle) / noise, comparable & enough
    needed = _deviations_needed(counts, settings)[:, None]
    raised = judged & (deviations >= needed) & (rise >= settings.min_rise)
    repeated = raised & lately(raised, settings.settle_days - 1)
    overwhelming = raised & (deviations >= 2 * needed) & (rise >= settings.one_day_rise)
    return Alarms(rate, usual, rise, deviations, comparable, judged, raised, repeated, overwhelming)


def _deviations_needed(counts: Counts, settings: DetectorSettings) -> np.ndarray:
    likely = [kind in ("total", "domain") or name in settings.usual_targets for kind, name in counts.series]
    return np.where(likely, settings.deviations, settings.other_deviations).astype(np.float32)


def _shift_by_mix(rates: np.ndarray, usual_sum: np.ndarray, counts: Counts) -> np.ndarray:
    """How far each day's choice of categories alone would lift their sum, at these rates."""
    categories = counts.of("category")
    blocked = (counts.measured[:, categories] * rates[:, categories]).sum(axis=1)
    return np.asarray(np.maximum(blocked / np.maximum(counts.measured[:, CATEGORY_SUM], 1) - usual_sum, 0))


def _worldwide(
    rise: np.ndarray, deviations: np.ndarray, judged: np.ndarray, settings: DetectorSettings
) -> np.ndarray:
    """Cells that a fault can explain: too many countries rose together for censors to be the cause."""
    stirred = judged & (deviations >= settings.deviations / 2)
    others = judged.sum(axis=2) - 1
    size = np.zeros(others.shape, np.float32)
    # Half the rise is enough in twice the share, as noise would carry some of those over the line.
    for scale in (2, 1):
        rose = stirred & (rise >= settings.min_rise / scale)
        rising = rose.sum(axis=2)
        fault = (rising >= settings.min_countries) & (rising - 1 >= scale * settings.worldwide_share * others)
        size[fault] = np.nanmedian(np.where(rose[fault], rise[fault], np.nan), axis=1)
    size = or_lately(size, FAULT_MEMORY_DAYS)[:, :, None]
    return np.asarray((size > 0) & (rise < BEYOND_A_FAULT * size))
