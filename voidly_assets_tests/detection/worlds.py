"""Evidence for the detector's tests: a plain world to plant events in."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from voidly_assets.detection.detector import Detector
from voidly_assets.features.history import History
from voidly_assets.models.targets import in_force
from voidly_assets.settings import Settings
from voidly_assets.tables.incidents import ANOMALIES, DETECTED, INCIDENTS

FIRST = date(2020, 1, 1)
COUNTRIES = ("NA", "BR", "DE", "IN", "JP", "KE", "MX", "PL")
SERIES = (*(("category", name) for name in ("NEWS", "GRP", "MMED", "GMB", "ECON")), ("test", "telegram"))
NEWS, GRP, MMED, GMB, ECON, TELEGRAM = range(6)


def day(index):
    return pd.Timestamp(FIRST + timedelta(int(index))).as_unit("us")


def spans(rows):
    return list(zip(rows["country"], rows["start_day"], rows["end_day"], strict=True))


class Plain:
    """Steady countries. Edit `volume` and `rate`, indexed by day, series and country, or add `rows`."""

    def __init__(self, days=150, seed=0):
        self.seed, self.last = seed, days - 1
        self.volume = np.full((days, len(SERIES), len(COUNTRIES)), 1000.0)
        self.rate = np.full(self.volume.shape, 0.02)
        self.rows = {}

    def add(self, table, rows):
        self.rows.setdefault(table, []).extend(rows)
        return self

    def with_record(self, country="NA", known=-100):
        listed = {"origin": "list", "country": country, "kind": "shutdown"}
        return self.add("curated_incidents", [listed | {"start_day": day(-200), "known_at": day(known)}])

    def with_outage(self, start, days, signals, country="NA"):
        event = {"country": country, "method": "", "start_time": day(start), "end_time": day(start + days)}
        return self.add("ioda_events", [event | {"signal": signal} for signal in signals])

    def with_counts(self, table, raised, rate=0.2, every=1, **columns):
        """Another witness's 1,000 measurements of NA, blocked at `rate` on the days in `raised`."""
        rows = [
            {"country": "NA", "day": day(n), "measured": 1000, "blocked": 1000 * rate if n in raised else 20}
            for n in range(0, self.last + 1, every)
        ]
        return self.add(table, [row | {"by_category": False} | columns for row in rows])

    def review(self, subject, verdict, on):
        number = len(self.rows.get("reviews", ())) + 1
        return self.add("reviews", [{**subject, "sequence": number, "verdict": verdict, "known_at": day(on)}])

    def tables(self):
        rng = np.random.default_rng(self.seed)
        measured = rng.poisson(self.volume)
        blocked = rng.binomial(measured, self.rate)
        days, series, countries = cells = np.nonzero(measured)
        parts = pd.DataFrame(np.array(SERIES)[series], columns=["dimension", "name"]).assign(
            country=np.array(COUNTRIES)[countries],
            day=day(0) + pd.to_timedelta(days, "D"),
            measured=measured[cells],
            blocked=blocked[cells],
        )
        web = parts[parts["dimension"] == "category"].groupby(["country", "day"], as_index=False)
        totals = web[["measured", "blocked"]].sum().assign(source="ooni", by_category=False)
        tables = {name: pd.DataFrame(rows) for name, rows in self.rows.items()}
        totals = pd.concat([totals, tables.get("country_day")], ignore_index=True)
        return tables | {
            "series_day": parts,
            "country_day": totals.assign(rate=totals.eval("blocked / measured")),
        }

    def detector(self, **settings):
        return detector(self.tables(), self.last, **settings)

    def incidents(self):
        return self.detector().table(INCIDENTS).query(f"origin == '{DETECTED}'")

    def anomalies(self):
        return self.detector().table(ANOMALIES)

    def findings(self):
        return pd.concat([self.incidents(), self.anomalies()])


def detector(tables, as_of, **settings):
    """On the tables as they were known on the day."""

    def read(table):
        return table.as_known_on(day(as_of), table.conform(tables.get(table.name, pd.DataFrame())))

    return Detector(read, day(as_of).date(), Settings.model_validate({"detector": settings}))


def history(tables, as_of):
    found = detector(tables, as_of)
    return History(
        lambda t: (found.read if t.known_at else found.table)(t), day(as_of), COUNTRIES, found.settings
    )


def training_rows(labels, day):
    return labels[in_force(labels, day) & labels["y"].notna()]
