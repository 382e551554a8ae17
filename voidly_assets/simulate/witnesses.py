"""What the other sources would have said of a world: IODA, Censored Planet and the curated lists."""

from datetime import UTC, datetime, time
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.countries import country_name
from voidly_assets.simulate.episodes import DOMAINS
from voidly_assets.simulate.world import World

Rows = list[dict[str, Any]]
HOUR = 3600
SCAN_EVERY_DAYS = 7
SCANNED_DAYS = 365


def ioda_series(world: World, place: int) -> Rows:
    first = _first_hour(world)
    return [
        {
            "entityType": "country",
            "entityCode": world.countries[place],
            "datasource": name,
            "subtype": "",
            "from": first,
            "until": first + HOUR * values.shape[1],
            "step": HOUR,
            "nativeStep": 300,
            "values": values[place].tolist(),
        }
        for name, values in world.hours.signals.items()
    ]


def ioda_events(world: World) -> Rows:
    """One event per outage and signal, as IODA reports them. They reach further back than its signals."""
    offline = world.hours.offline
    first_hour = _first_hour(world) - HOUR * (offline.shape[1] - 24 * world.hours.counts.shape[1])
    edges = np.diff(offline.astype(int), prepend=0, append=0)
    starts, stops = np.argwhere(edges == 1).tolist(), np.argwhere(edges == -1).tolist()
    return [
        {
            "location": f"country/{world.countries[place]}",
            "location_name": country_name(world.countries[place]),
            "start": first_hour + HOUR * start,
            "duration": HOUR * (stop - start),
            "datasource": signal,
            "method": "median",
            "score": 85.0 * 60 * (stop - start),
            "overlaps_window": stop == offline.shape[1],
            "status": 0,
            "uncertainty": None,
            "fraction": None,
        }
        for (place, start), (_, stop) in zip(starts, stops, strict=True)
        for signal in world.hours.signals
    ]


def _first_hour(world: World) -> int:
    day = world.day(world.settings.days - world.hours.counts.shape[1])
    return int(datetime.combine(day, time(), UTC).timestamp())


def dashboard_rows(world: World, place: int) -> Rows:
    """Censored Planet's weekly scans of the watched domains, which see the blocks that OONI sees."""
    rng = np.random.default_rng([world.settings.seed, place])
    rows = []
    for day in range(world.settings.days)[-SCANNED_DAYS::SCAN_EVERY_DAYS]:
        for domain, counts in zip(DOMAINS, world.daily.by_domain[place, day], strict=True):
            if not counts.any():
                continue
            blocked = 0.9 * (counts[:2].sum() / counts.sum())
            match, reset, invalid = rng.multinomial(40, [0.9 - blocked, blocked, 0.1]).tolist()
            outcomes = (
                ("✅match", match, 0),
                ("❗️read/tcp.reset", reset, reset),
                ("❔dial/timeout", invalid, 0),
            )
            rows += [
                {
                    "country": country_name(world.countries[place]),
                    "source": "HTTPS",
                    "date": str(world.day(day)),
                    "domain": domain,
                    "subNetwork": None,
                    "outcome": outcome,
                    "count": count,
                    "unexpectedCount": unexpected,
                }
                for outcome, count, unexpected in outcomes
                if count
            ]
    return rows


def shutdown_list(world: World) -> pd.DataFrame:
    """Blackouts and platform blocks as a curator lists them: some missed, misdated or left open."""
    rng = np.random.default_rng([world.settings.seed, len(world.countries)])
    days = world.settings.days
    rows = []
    for episode in world.plot.episodes:
        if (episode.blackout or episode.platforms) and rng.random() < 0.8:
            start = int(np.clip(episode.start + rng.choice([-1, 0, 0, 0, 1]), 0, days - 1))
            end = max(start, episode.span.stop - 1)
            closed = end < days and rng.random() < 0.75
            extent = "Full network" if episode.blackout else "Service-based"
            days_listed = world.day(start), world.day(end) if closed else None
            services = ", ".join(name.replace("_", " ").title() for name in episode.platforms)
            rows.append((world.countries[episode.place], *days_listed, extent, services, "Nationwide"))
    # Local shutdowns, which no national count shows.
    for place in rng.choice(world.places.censors, len(rows) // 8):
        day = world.day(int(rng.integers(days)))
        rows.append((world.countries[place], day, day, "Full network", "", "One province"))
    return pd.DataFrame(
        sorted(rows, key=lambda row: row[1]),
        columns=["country", "start_date", "end_date", "extent", "services", "area"],
    )


def election_list(world: World) -> pd.DataFrame:
    rows = [(world.countries[place], world.day(day)) for place, day in world.plot.elections]
    return pd.DataFrame(rows, columns=["country", "date"])
