"""Writing a world as an inbox, in the formats that the real sources serve."""

import json
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from voidly_assets.files import plain, replacing, write_text
from voidly_assets.simulate import witnesses
from voidly_assets.simulate.episodes import DOMAINS
from voidly_assets.simulate.networks import write_networks
from voidly_assets.simulate.ooni import daily_rows, hourly_rows
from voidly_assets.simulate.world import World

TRUTH_FILE = "planted_truth.csv"
SCANNED_COUNTRIES = 6


def write_inbox(world: World, inbox: Path) -> None:
    """The planted truth goes beside the inbox, where no reader looks."""
    _write_ooni(world, inbox / "ooni")
    places = range(len(world.countries))
    signals = [witnesses.ioda_series(world, place) for place in places]
    events = witnesses.ioda_events(world)
    _write_reply(inbox / "ioda/simulated_signals.json", type="signals", error=None, data=signals)
    _write_reply(inbox / "ioda/simulated_events.json", type="outages.events", error=None, data=events)
    scans = [row for place in places[:SCANNED_COUNTRIES] for row in witnesses.dashboard_rows(world, place)]
    _write_reply(inbox / "censored_planet/simulated_dashboard.json", data={"dashboard": scans})
    _write_list(inbox / "incidents/simulated_shutdowns.csv", witnesses.shutdown_list(world))
    _write_list(inbox / "elections/simulated_elections.csv", witnesses.election_list(world))
    _write_list(inbox.parent / TRUTH_FILE, world.truth)
    settings = world.settings
    if settings.networks:
        write_networks(inbox, world.countries, settings.last_day, settings.seed, settings.networks)


def _write_ooni(world: World, folder: Path) -> None:
    web = folder / "test_name=web_connectivity"
    _write_counts(folder / "simulated_tests.csv", daily_rows(world, "test_name"))
    _write_counts(web / "simulated_categories.csv", daily_rows(world, "category_code"))
    _write_counts(web / "simulated_methods.csv", daily_rows(world, "blocking_type"))
    _write_counts(web / "simulated_hours.csv", hourly_rows(world))
    domains = daily_rows(world, "domain")
    for domain in DOMAINS:
        rows = domains.filter(pc.field("domain") == domain).drop_columns("domain")
        _write_counts(web / f"domain={domain}" / "simulated_days.csv", rows)


def _write_counts(path: Path, rows: pa.Table) -> None:
    with replacing(path) as partial:
        duckdb.connect().from_arrow(rows).write_csv(str(partial))


def _write_reply(path: Path, **reply: Any) -> None:
    write_text(path, json.dumps(plain(reply), ensure_ascii=False))


def _write_list(path: Path, rows: pd.DataFrame) -> None:
    write_text(path, rows.to_csv(index=False, lineterminator="\n"))
