"""What each series usually looks like, learned from earlier days alone.

Rates are compared as angles, arcsin(sqrt(rate)), whose sampling variance is 1 / 4n at any rate.
"""

import numpy as np

from voidly_assets.settings.detector import DetectorSettings

# Measurements come in runs from a few probes, so a day says little more beyond this many.
FULL_DAY = 30
# The day-to-day noise assumed of a new series, worth one day of evidence.
PRIOR_VARIANCE = 0.1**2
# One wild day may teach only this many deviations, or it would hide the next month's events.
CLIP = 3.0
TINY = 1e-9


def to_angle(rate: np.ndarray) -> np.ndarray:
    return np.asarray(np.arcsin(np.sqrt(np.clip(rate, 0, 1))))


def to_rate(angle: np.ndarray) -> np.ndarray:
    return np.asarray(np.sin(angle) ** 2)


def usual_and_noise(
    angle: np.ndarray, measured: np.ndarray, settings: DetectorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Each day's expected angle and its standard deviation; the latter is infinite without history.

    Both are exponentially weighted, and stop `settle_days` short of the day, so that the first days
    of an event do not vouch for the next.
    """
    lag, keep = settings.settle_days, 1 - 1 / settings.baseline_days
    enough = 0.999 * sum(keep**age for age in range(settings.min_history_days))
    weights = measured / (measured + FULL_DAY)
    sampling = 0.25 / np.maximum(measured, 1)
    usual, variance = np.zeros_like(angle), np.full_like(angle, np.inf)
    mean, weight, excess, days_seen = np.zeros((4, *angle.shape[1:]), np.float32)
    for day in range(len(angle) - lag):
        limit = CLIP * np.sqrt(variance[day + lag - 1] + sampling[day])
        error = np.minimum(np.maximum(angle[day] - mean, -limit), limit)
        # An error says something of the noise only as far as the mean was known.
        excess = keep * excess + weights[day] * (error**2 - sampling[day]) * weight / (weight + 1)
        weight = keep * weight + weights[day] + TINY
        mean += error * weights[day] / weight
        days_seen = keep * days_seen + (measured[day] > 0)

        spread = (np.maximum(excess, 0) + PRIOR_VARIANCE) / (weight + 1)
        doubt_of_mean = (spread + 0.25 / FULL_DAY) / weight
        usual[day + lag] = mean
        np.copyto(variance[day + lag], spread + doubt_of_mean, where=days_seen >= enough)
    return usual, np.sqrt(variance + sampling)
