"""How much one source's own rise is worth: what rose against what did not, how much, and where."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.detection.alarms import Alarms
from voidly_assets.detection.counts import CATEGORY_SUM, TOTAL, Counts, dense
from voidly_assets.detection.topics import BYSTANDERS, CIRCUMVENTION, FILTERED, NEUTRAL, SLOW_TARGETS
from voidly_assets.settings.detector import DetectorSettings

MIN_CONTROLS = 20
"""Measurements of neutral sites without which a broken network cannot be ruled out."""
NEUTRAL_SHARE, FILTERED_SHARE = 1 / 4, 1 / 2
"""A broken network or a filter explains a rise if its own sites rose by this share of it."""
SHARP_FACTOR = 3.3
"""Times the usual rate. A change in which of a category's sites are tested seldom gets that far."""
PLAIN_DEVIATIONS = 2.0
MOSTLY_OPEN = 0.2
"""The usual rate above which such a change can lift one category for days."""
RECORD_SCORE = 0.03
"""The level from which standing blocking counts as a record."""


@dataclass(frozen=True)
class Weighing:
    """Arrays by day, series and country."""

    suspect: np.ndarray
    """An alarm in something that censors go for. With a second witness, it is an incident."""
    selective: np.ndarray
    """The country's other sites did not rise with it."""
    notable: np.ndarray
    """It would be an incident in a country with a record."""
    strong: np.ndarray
    """It is an incident on its own."""


def has_record(counts: Counts, score: np.ndarray, listed: pd.DataFrame, years: int) -> np.ndarray:
    """By day and country: a listed shutdown, or standing blocking, as known before the event could show."""
    shutdowns = listed[listed["kind"] == "shutdown"]
    spans = shutdowns.assign(until=shutdowns["start_day"] + pd.DateOffset(years=years), count=1)
    spans = spans[spans["known_at"] < spans["until"]]
    began, ended = (
        dense(
            spans.assign(day=spans[edge].clip(lower=counts.days[0])),
            "count",
            day=counts.days,
            country=counts.countries,
        )[0]
        for edge in ("known_at", "until")
    )
    standing = pd.DataFrame(score).shift(14).to_numpy() >= RECORD_SCORE
    return np.asarray(((began - ended).cumsum(axis=0) > 0) | standing)


def weigh(
    counts: Counts, alarms: Alarms, record: np.ndarray, usual_volume: np.ndarray, settings: DetectorSettings
) -> Weighing:
    rise, excess = alarms.rise, alarms.rise * counts.measured
    plenty = excess >= settings.min_excess
    sharp = (alarms.rate >= SHARP_FACTOR * alarms.usual) | (rise >= 2 * settings.one_day_rise)
    # Past blocks widen a series' noise, which must not hide the next one.
    plain = (
        alarms.judged & plenty & sharp & (rise >= settings.min_rise) & (alarms.deviations >= PLAIN_DEVIATIONS)
    )
    suspect = _suspect(counts, alarms.raised | plain, alarms.repeated, settings)
    neutral, filtered, bystanders, vpn = (
        _Pooled.of(counts, alarms, group) for group in (NEUTRAL, FILTERED, BYSTANDERS, CIRCUMVENTION)
    )
    controlled = neutral.measured >= MIN_CONTROLS
    selective = suspect & controlled & (neutral.rise < NEUTRAL_SHARE * rise)
    selective &= ~filtered.explains(rise) & ~bystanders.explains(rise)

    some = (selective * excess).sum(axis=1, keepdims=True) >= settings.min_excess / 3
    several = selective.sum(axis=1, keepdims=True) >= 2
    surge = (counts.volume >= settings.surge * usual_volume)[:, None]

    # With a record, one sharp day will do; or a smaller count, if it is of several things and people
    # have rushed to test them.
    notable = selective & plenty & (sharp | alarms.repeated & (several | (alarms.usual < MOSTLY_OPEN)))
    notable |= selective & some & several & surge & (rise >= settings.one_day_rise)
    # A total alone cannot tell a block from a broken network, but a named service can do without controls.
    named = (np.arange(len(counts.series)) != TOTAL)[:, None]
    notable |= suspect & named & ~controlled & plenty & sharp & alarms.repeated
    # Without one, all else must be still, and the rise large and borne out.
    still = selective & (neutral.rise < NEUTRAL_SHARE / 2 * rise) & ~vpn.explains(rise)
    borne_out = alarms.repeated & (rise >= 2 * settings.min_rise)
    borne_out |= alarms.overwhelming & (several | surge | (excess >= 2 * settings.min_excess))
    first_time = still & plenty & sharp & borne_out
    return Weighing(suspect, selective, notable | first_time, (notable & record[:, None]) | first_time)


def _suspect(
    counts: Counts, raised: np.ndarray, repeated: np.ndarray, settings: DetectorSettings
) -> np.ndarray:
    # Filters block VPN sites before all else, so those never make an incident.
    names = set(settings.usual_targets) - {"ANON"}
    targets = counts.of("category", names) + counts.of("test", names) + counts.of("domain")
    suspect, slow = np.zeros_like(raised), counts.of("category", SLOW_TARGETS)
    suspect[:, targets] = raised[:, targets]
    suspect[:, slow] &= repeated[:, slow]
    # Where sites are not told apart, the total is all there is to go by.
    suspect[:, TOTAL] = raised[:, TOTAL] & (counts.measured[:, CATEGORY_SUM] == 0)
    return suspect


@dataclass(frozen=True)
class _Pooled:
    """A group of categories, each against its own past. Arrays by day and country, ready to broadcast."""

    measured: np.ndarray
    rise: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, counts: Counts, alarms: Alarms, names: Collection[str]) -> "_Pooled":
        series = counts.of("category", names)
        measured = counts.measured[:, series] * alarms.comparable[:, series]
        total = measured.sum(axis=1, keepdims=True)
        rise, deviations = (
            (measured * values[:, series]).sum(axis=1, keepdims=True) / np.maximum(total, 1)
            for values in (alarms.rise, alarms.deviations)
        )
        return cls(total, rise, deviations)

    def explains(self, rise: np.ndarray) -> np.ndarray:
        return np.asarray((self.rise >= FILTERED_SHARE * rise) & (self.deviations >= 1))
