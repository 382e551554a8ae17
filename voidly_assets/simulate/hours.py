"""The last weeks, hour by hour: outages, IODA's signals and OONI's hourly counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voidly_assets.settings.demo import DemoSettings
from voidly_assets.simulate.episodes import Plot
from voidly_assets.simulate.measurements import Counts, Floats, split, wander
from voidly_assets.simulate.places import Places

# Each signal's level per measurement a day, and its noise.
SIGNALS = {"bgp": (2.0, 0.002), "ping-slash24": (1.2, 0.02), "merit-nt": (0.1, 0.08)}
DAILY_RHYTHM = 1 + 0.3 * np.sin(np.arange(24) * 2 * np.pi / 24)


@dataclass(frozen=True)
class Hours:
    counts: Counts
    """Place × day × hour × outcome; each day's hours sum to its web total."""
    offline: NDArray[np.bool_]
    """Place × hour, for the whole history."""
    signals: dict[str, Floats]
    """Place × hour, NaN where IODA has a gap."""


def draw_hours(
    settings: DemoSettings, places: Places, plot: Plot, daily: Counts, rng: np.random.Generator
) -> Hours:
    """`daily` is place × day × outcome, for the whole history."""
    days = min(settings.hourly_days, settings.days)
    blackout = np.zeros(daily.shape[:2], dtype=bool)
    for episode in plot.episodes:
        blackout[episode.place, episode.span] |= episode.blackout
    offline = _curfews(settings, places, days, rng) | blackout[:, -days:].repeat(24, axis=1)
    activity = np.where(offline, 0.02, 1).reshape(-1, days, 24) * DAILY_RHYTHM
    counts = split(daily[:, -days:], activity * rng.gamma(10, size=activity.shape), rng)

    signals = {}
    for name, (level, noise) in SIGNALS.items():
        values = (500 + level * places.volume[:, None]) * np.exp(noise * wander(rng, offline.shape, 0.8))
        values *= np.where(offline, 0.15, 1)
        signals[name] = np.where(rng.random(offline.shape) < 0.003, np.nan, values.round(1))
    return Hours(counts, np.c_[blackout[:, :-days].repeat(24, axis=1), offline], signals)


def _curfews(
    settings: DemoSettings, places: Places, days: int, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Cuts of a few hours, too short to show in a day's counts, that return for some nights."""
    offline = np.zeros((len(places.codes), days * 24), dtype=bool)
    candidates = [place for place in places.censors if places.busy[place]]
    for week in range(days - 7, -7, -7):
        for place in rng.choice(candidates, max(2, len(places.codes) // 8)):
            first = max(week * 24 + int(rng.integers(6 * 24)), 0)
            nights, hours = (rng.integers(2, 6), rng.integers(3, 8)) if settings.predictable else (1, 1)
            for start in range(first, first + 24 * nights, 24):
                offline[place, start : start + hours] = True
    return offline
