"""Days on which a series is blocked more than usual, and more than in the rest of the world."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.baseline import to_angle, to_rate, usual_and_noise
from voidly_assets.detection.counts import TOTAL, Counts
from voidly_assets.settings.detector import DetectorSettings


@dataclass(frozen=True)
class Blocking:
    """Arrays by day, series and country."""

    rate: np.ndarray
    usual: np.ndarray
    deviations: np.ndarray
    judged: np.ndarray
    """It has enough measurements and history, and no worldwide fault."""
    alarm: np.ndarray
    confirmed: np.ndarray
    """An alarm that repeats one of the last `settle_days`. A lone day is usually one broken probe."""


def find_blocking(counts: Counts, settings: DetectorSettings) -> Blocking:
    rate = counts.blocked / np.maximum(counts.measured, 1)
    angle = to_angle(rate)
    usual_angle, noise = usual_and_noise(angle, counts.measured, settings)
    usual = to_rate(usual_angle)
    has_history = np.isfinite(noise)
    usual[:, TOTAL] = np.maximum(usual[:, TOTAL], _usual_for_the_mix(counts, rate, usual, has_history))
    usual_angle[:, TOTAL] = to_angle(usual[:, TOTAL])

    deviations = (angle - usual_angle) / noise
    judged = has_history & (counts.measured >= settings.min_measurements)
    rise = rate - usual
    stirred = judged & (deviations >= settings.deviations / 2) & (rise >= settings.min_rise / 2)
    judged &= ~_worldwide(stirred, judged, settings)[:, :, None]
    alarm = judged & (deviations >= settings.deviations) & (rise >= settings.min_rise)
    return Blocking(rate, usual, deviations, judged, alarm, alarm & _lately(alarm, settings.settle_days - 1))


def _usual_for_the_mix(
    counts: Counts, rate: np.ndarray, usual: np.ndarray, has_history: np.ndarray
) -> np.ndarray:
    """The total that today's mix of categories would give if each were at its usual rate."""
    expected, covered = np.zeros((2, *rate[:, TOTAL].shape), np.float32)
    for series in counts.of("category"):
        # A category tested for the first time has not risen.
        own = np.where(has_history[:, series], usual[:, series], rate[:, series])
        expected += counts.measured[:, series] * own
        covered += counts.measured[:, series]
    total = np.maximum(counts.measured[:, TOTAL], covered)
    return np.asarray((expected + (total - covered) * usual[:, TOTAL]) / np.maximum(total, 1))


def _worldwide(stirred: np.ndarray, judged: np.ndarray, settings: DetectorSettings) -> np.ndarray:
    """By day and series: too many countries rose together, today or lately, for censors to be the cause."""
    rising = stirred.sum(axis=2)
    fault = (rising >= settings.min_countries) & (rising - 1 >= settings.worldwide_share * judged.sum(axis=2))
    return np.asarray(fault | _lately(fault, settings.baseline_days // 4))


def _lately(flags: np.ndarray, days: int) -> np.ndarray:
    """Whether the flag was up on any of the previous `days`."""
    seen = np.zeros_like(flags)
    for back in range(1, days + 1):
        seen[back:] |= flags[:-back]
    return seen
