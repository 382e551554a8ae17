"""Days on which a series is blocked more than usual, and more than in the rest of the world."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.baseline import to_angle, to_rate, usual_and_noise
from voidly_assets.detection.counts import TOTAL, Counts, lately
from voidly_assets.settings.detector import DetectorSettings

# Countries take in a fault at different speeds, so it is remembered after most have.
FAULT_MEMORY_DAYS = 7
# A country that rises this many times as far as the others has an event of its own.
BEYOND_A_FAULT = 3


@dataclass(frozen=True)
class Blocking:
    """Arrays by day, series and country."""

    rate: np.ndarray
    usual: np.ndarray
    strength: np.ndarray
    """The rise, as a multiple of the deviations that an alarm needs."""
    judged: np.ndarray
    """It has enough measurements and history, and no worldwide fault."""
    alarm: np.ndarray
    confirmed: np.ndarray
    """An alarm that is repeated or overwhelming. A lone, modest one is usually a broken probe."""


def find_blocking(counts: Counts, settings: DetectorSettings) -> Blocking:
    rate = counts.blocked / np.maximum(counts.measured, 1)
    angle = to_angle(rate)
    usual_angle, noise = usual_and_noise(angle, counts.measured, settings)
    usual = to_rate(usual_angle)
    has_history = np.isfinite(noise)
    judged = has_history & (counts.measured >= settings.min_measurements)
    faulty = _worldwide(rate - usual, (angle - usual_angle) / noise, judged, settings)
    judged &= ~faulty

    # A category that is new, or up through a fault, must not lift the total into an alarm.
    for_the_mix = _total_if(np.where(has_history & ~faulty, usual, rate), usual[:, TOTAL], counts)
    usual[:, TOTAL] = np.maximum(usual[:, TOTAL], for_the_mix)
    usual_angle[:, TOTAL] = to_angle(usual[:, TOTAL])

    rise, deviations = rate - usual, (angle - usual_angle) / noise
    strength = deviations / _deviations_needed(counts, settings)[:, None]
    alarm = judged & (strength >= 1) & (rise >= settings.min_rise)
    overwhelming = (strength >= 2) & (rise >= settings.one_day_rise)
    confirmed = alarm & (overwhelming | lately(alarm, settings.settle_days - 1))
    return Blocking(rate, usual, strength, judged, alarm, confirmed)


def _deviations_needed(counts: Counts, settings: DetectorSettings) -> np.ndarray:
    likely = [kind in ("total", "domain") or name in settings.usual_targets for kind, name in counts.series]
    return np.where(likely, settings.deviations, settings.other_deviations).astype(np.float32)


def _total_if(rates: np.ndarray, uncategorized_rate: np.ndarray, counts: Counts) -> np.ndarray:
    """The total rate that each day's mix of categories would give at these rates."""
    categories = counts.of("category")
    measured = counts.measured[:, categories]
    covered = measured.sum(axis=1)
    total = np.maximum(counts.measured[:, TOTAL], covered)
    blocked = (measured * rates[:, categories]).sum(axis=1) + (total - covered) * uncategorized_rate
    return np.asarray(blocked / np.maximum(total, 1))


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
    size = np.maximum(size, lately(size, FAULT_MEMORY_DAYS))[:, :, None]
    return np.asarray((size > 0) & (rise < BEYOND_A_FAULT * size))
