"""Evidence for the detector's tests: a plain world to plant events in, and the simulator's."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from voidly_assets.detection.detector import detect_incidents
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.simulate.ooni import TIME, daily_rows

FIRST = date(2030, 1, 1)
COUNTRIES = ("NA", "BR", "DE", "IN", "JP", "KE", "MX", "PL")
SERIES = (("category", "NEWS"), ("category", "GRP"), ("category", "GMB"), ("test", "telegram"))
NEWS, GRP, GMB, TELEGRAM = range(4)


def day(index):
    return pd.Timestamp(FIRST + timedelta(int(index)))


def totals(series_day):
    web = series_day[series_day["dimension"] == "category"]
    return web.groupby(["country", "day"], as_index=False)[["measured", "blocked"]].sum()


class Plain:
    """Steady countries. Edit `volume` and `rate`, indexed by day, series and country."""

    def __init__(self, days=150, seed=0):
        self.rng = np.random.default_rng(seed)
        self.volume = np.full((days, len(SERIES), len(COUNTRIES)), 400.0)
        self.rate = np.full(self.volume.shape, 0.02)

    def frames(self):
        measured = self.rng.poisson(self.volume)
        blocked = self.rng.binomial(measured, self.rate)
        days, series, countries = cells = np.nonzero(measured)
        rows = pd.DataFrame(np.array(SERIES)[series], columns=["dimension", "name"]).assign(
            country=np.array(COUNTRIES)[countries],
            day=day(0) + pd.to_timedelta(days, "D"),
            measured=measured[cells],
            blocked=blocked[cells],
        )
        return totals(rows), rows

    def detect(self):
        return detect(*self.frames(), len(self.volume) - 1)


def detect(country_day, series_day, as_of, **settings):
    return detect_incidents(country_day, series_day, day(as_of).date(), DetectorSettings(**settings))


def world_frames(world):
    parts = []
    for dimension, axis in (("category", "category_code"), ("domain", "domain"), ("test", "test_name")):
        rows = daily_rows(world, axis).to_pandas()
        columns = {
            "country": rows["probe_cc"],
            "day": pd.to_datetime(rows[TIME]),
            "dimension": dimension,
            "name": rows[axis],
            "measured": rows["measurement_count"] - rows["failure_count"],
            "blocked": rows["anomaly_count"] + rows["confirmed_count"],
        }
        parts.append(pd.DataFrame(columns))
    series_day = pd.concat(parts, ignore_index=True)
    return totals(series_day), series_day
