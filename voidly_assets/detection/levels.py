"""Standing blocking: what stays blocked, once false anomalies are allowed for."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.detection.baseline import FULL_DAY, TINY
from voidly_assets.detection.counts import TOTAL, Counts
from voidly_assets.detection.topics import APPS, CIRCUMVENTION, FILTERED, NEUTRAL, SENSITIVE
from voidly_assets.settings.detector import DetectorSettings

# Evidence is counted in full days: a day counts as n / (n + FULL_DAY), so no single day dominates.
MIN_FULL_DAYS = 2.0
FULLY_KNOWN_DAYS = 4.0
DOUBTED_FULL_DAYS = 2.0
"""The score is shrunk as if this many more days had found nothing."""
DOUBTED_ERRORS = 1.0
"""Standard errors by which a share must clear the bar before its topic is named."""
LIFTED_SHARE = 0.2
"""A block has been lifted once its recent share falls this far below its lasting one."""
STALE_DAYS = 28
MIN_TOPICS = 3
MAX_BACKGROUND = 0.05
"""A folder may hold only censors, so no more than this is put down to the whole world's false anomalies."""
MAX_OWN_FAILURES = 0.10
"""Nor more than this to a country's own networks: a firewall breaks neutral sites too."""
FILTERED_WEIGHT = 0.5
"""Of each topic that filters block, against a sensitive one."""
SCORED_FILTERED = ("PORN", "GMB", "DATE")
SINGLE_SERVICE_SHARE = 0.3
"""A site or app is one thing, so it is named only if this share of its tests is blocked."""


@dataclass(frozen=True)
class Levels:
    """Arrays by day, series and country."""

    score: np.ndarray
    """By day and country; NaN if unknown."""
    share: np.ndarray
    blocked: np.ndarray
    since: np.ndarray
    """The day's index."""
    from_the_start: np.ndarray


def find_levels(counts: Counts, settings: DetectorSettings) -> Levels:
    weight, rate = counts.measured / (counts.measured + FULL_DAY), counts.rate
    half_life = settings.level_half_life_days
    full_days = _decayed_sum(weight, half_life)
    lasting = _decayed_sum(weight * rate, half_life) / full_days
    spread = np.sqrt(np.maximum(_decayed_sum(weight * rate**2, half_life) / full_days - lasting**2, 0))
    recent, fortnight = (_decayed_sum(weight * rate, days) / _decayed_sum(weight, days) for days in (3, 14))
    known = (full_days >= MIN_FULL_DAYS) & (_days_since(weight > 0) <= STALE_DAYS)

    false = _false_anomalies(np.where(known, lasting, np.nan), counts, settings)
    lasting, recent, fortnight = lasting - false, recent - false, fortnight - false
    share = known * np.maximum(lasting, 0) / np.maximum(1 - false, TINY)

    needed = _share_needed(counts, settings)[:, None]
    # A censor blocks every day, while one volunteer's filter comes and goes with the volunteer.
    steady = share - DOUBTED_ERRORS * spread / np.sqrt(full_days) >= needed
    blocked = _without_lone_circumvention(steady & (recent >= LIFTED_SHARE * lasting), counts)
    # A few days of clean tests do not end a run, as they may come from one volunteer on a VPN.
    shows = (recent >= needed / 2) | (fortnight >= np.maximum(needed / 2, 2 * LIFTED_SHARE * lasting))
    return Levels(
        _score(share, full_days * known, counts), share, blocked & shows, *_since(shows, weight > 0)
    )


def _decayed_sum(values: np.ndarray, half_life: float) -> np.ndarray:
    total, keep = values.copy(), 0.5 ** (1 / half_life)
    for day in range(1, len(total)):
        total[day] += keep * total[day - 1]
    return np.asarray(np.maximum(total, TINY))


def _latest(happened: np.ndarray) -> np.ndarray:
    """The index of the latest day on which it happened, or -1."""
    day = np.arange(len(happened), dtype=np.int32)[:, None, None]
    return np.maximum.accumulate(np.where(happened, day, -1), axis=0)


def _days_since(happened: np.ndarray) -> np.ndarray:
    return np.asarray(np.arange(len(happened))[:, None, None] - _latest(happened))


def _quantile(values: np.ndarray, quantile: float, axis: int) -> np.ndarray:
    """Of those that are not NaN, or 0 if all are. NumPy's own is a hundred times slower on a cube."""
    if not values.shape[axis]:
        return np.asarray(values.sum(axis=axis, keepdims=True))
    place = (np.isfinite(values).sum(axis=axis, keepdims=True) - 1).clip(0) * quantile
    return np.nan_to_num(np.take_along_axis(np.sort(values, axis=axis), place.astype(int), axis=axis))


def _false_anomalies(rates: np.ndarray, counts: Counts, settings: DetectorSettings) -> np.ndarray:
    """The share that would look blocked with no censor: dead sites, broken tests and poor networks."""
    world = np.minimum(_quantile(rates, 0.5, axis=2), MAX_BACKGROUND)
    # A test that fails in three countries in four is broken.
    tests = counts.of("test")
    many = np.isfinite(rates[:, tests]).sum(axis=2, keepdims=True) >= 2 * settings.min_countries
    world[:, tests] = np.maximum(world[:, tests], many * _quantile(rates[:, tests], 0.25, axis=2))
    neutral = counts.of("category", NEUTRAL)
    own = _quantile(rates[:, neutral] - world[:, neutral], 0.5, axis=1)
    return np.asarray(world + own.clip(0, MAX_OWN_FAILURES))


def _share_needed(counts: Counts, settings: DetectorSettings) -> np.ndarray:
    needed = np.full(len(counts.series), np.inf, np.float32)
    needed[counts.of("category", SENSITIVE)] = settings.level_min_share
    needed[counts.of("category", FILTERED)] = 2 * settings.level_min_share
    needed[counts.of("domain") + counts.of("test", APPS)] = SINGLE_SERVICE_SHARE
    return needed


def _without_lone_circumvention(blocked: np.ndarray, counts: Counts) -> np.ndarray:
    """Censors block the ways round a block. Where nothing else is blocked, it is a volunteer's network."""
    ways_round = counts.of("category", CIRCUMVENTION) + counts.of("test", CIRCUMVENTION)
    speech = counts.of("category", SENSITIVE) + counts.of("domain") + counts.of("test", APPS)
    blocked[:, ways_round] &= blocked[:, np.setdiff1d(speech, ways_round).astype(int)].any(
        axis=1, keepdims=True
    )
    return blocked


def _since(shows: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A block is dated from when it began to show, which is before there was enough to be sure of it."""
    last_open, last_measured = _latest(measured & ~shows), _latest(measured)
    begins = measured & shows
    begins[1:] &= last_open[1:] == last_measured[:-1]
    return _latest(begins), last_open < 0


def _score(share: np.ndarray, full_days: np.ndarray, counts: Counts) -> np.ndarray:
    """Each topic counts alike however often it is tested. Without topics, the total stands in."""
    sensitive = counts.of("category", SENSITIVE)
    weight = np.zeros((len(counts.series), 1), np.float32)
    weight[sensitive] = 1
    weight[counts.of("category", (*SCORED_FILTERED, *CIRCUMVENTION))] = FILTERED_WEIGHT
    weight = weight * (full_days > 0)
    share = share * full_days / (full_days + DOUBTED_FULL_DAYS)
    by_topic = (weight * share).sum(axis=1) / np.maximum(weight.sum(axis=1), TINY)
    measured_well = full_days >= FULLY_KNOWN_DAYS
    by_total = np.where(measured_well[:, TOTAL], share[:, TOTAL], np.nan)
    return np.where(measured_well[:, sensitive].sum(axis=1) >= MIN_TOPICS, by_topic, by_total)
