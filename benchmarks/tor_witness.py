"""Tor's alarms against INBOX's shutdown list, and what unrelated alarms do to the detector."""

from datetime import date
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from benchmarks.paired import print_table
from voidly_assets.countries import country_codes
from voidly_assets.detection.counts import lately
from voidly_assets.detection.detector import Detector
from voidly_assets.detection.score import agreement
from voidly_assets.detection.tor import MIN_PAST_DAYS, MIN_USERS, tor_alarms
from voidly_assets.pipeline import evidence
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.sources.tor import LAG, SIGNAL_OF
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import HINDSIGHT_INCIDENTS, SIGNALS
from voidly_assets.tables.incidents import DETECTED, INCIDENTS
from voidly_assets_tests.support import OPEN_COUNTRIES

NATIONWIDE = r"nation(?:al| ?wide)"
SHIFTS = 20
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def loaded(inbox: Path, data: Path, as_of: date | None = None) -> Run:
    run = Run(Store(data, data), Settings(), inbox, requested_as_of=as_of)
    for step in evidence.STEPS:
        step.run(run)
    return run


def print_agreement(tor: pd.DataFrame, listed: pd.DataFrame, settings: Settings) -> None:
    """Alarms are put back on the days that they describe. One starts after three days without any."""
    days, countries = pd.date_range(tor["day"].min(), tor["day"].max(), unit="us"), pd.Index(country_codes())
    fell, surged = tor_alarms(tor, days + LAG, countries, settings.detector)

    def cells(flags: np.ndarray) -> pd.DataFrame:
        day, country = np.nonzero(flags)
        return pd.DataFrame({"country": countries[country], "day": days[day]})

    judged = cells(np.ones_like(fell) & (np.arange(len(days)) >= MIN_PAST_DAYS)[:, None])
    match = partial(agreement, days=judged, within=settings.detector.match_days)

    def shown(found: dict[str, float]) -> str:
        return f"{found['matched']} ({found['matched_by_chance']:.1f})"

    starts = listed[listed["kind"] == "shutdown"].rename(columns={"start_day": "day"})
    nationwide = starts[starts["area"].str.match(NATIONWIDE, case=False, na=False)]
    usual = tor.groupby(["country", "name"])["value"].median().groupby("country").max()
    cuts = nationwide[nationwide["extent"].str.contains("full", case=False, na=False)]
    kinds = {"A fall": fell, "A surge": surged, "Either": fell | surged}
    rows = []
    for name, own in {
        "All": nationwide,
        f"Countries with {MIN_USERS} users or more": nationwide[
            nationwide["country"].map(usual) >= MIN_USERS
        ],
        "Of those, cuts of the whole network": cuts[cuts["country"].map(usual) >= MIN_USERS],
    }.items():
        found = [match(own, cells(flags)) for flags in kinds.values()]
        rows.append([name, str(found[0]["starts"]), *map(shown, found)])
    print(f"{days[MIN_PAST_DAYS]:%F} to {days[-1]:%F}. In brackets, what chance would give.\n")
    print_table(["Listed nationwide shutdowns", "Starts", *kinds], rows)

    rows = []
    for name, flags in kinds.items():
        alarms = cells(flags & ~lately(flags, settings.detector.settle_days))
        found = [match(alarms, other) for other in (nationwide, starts)]
        in_open = alarms["country"].isin(OPEN_COUNTRIES).sum()
        rows.append([name, str(found[0]["starts"]), *map(shown, found), str(in_open)])
    print_table(["Tor's alarms", "Count", "Listed, nationwide", "Listed at all", "In open countries"], rows)


def incidents_with(tor: pd.DataFrame, run: Run, shift: pd.Timedelta) -> pd.DataFrame:
    moved = tor.assign(day=tor["day"] + shift, known_at=tor["known_at"] + shift)

    @cache
    def read(table: Table) -> pd.DataFrame:
        return moved if table is SIGNALS else run.store.read(table)

    return Detector(read, run.as_of, run.settings).table(INCIDENTS).query(f"origin == '{DETECTED}'")


def print_placebo(tor: pd.DataFrame, run: Run) -> None:
    """Tor's counts are moved onto the measured year, where any incident that they add is a coincidence."""
    ends = pd.date_range(tor["day"].min() + pd.DateOffset(years=1), tor["day"].max(), SHIFTS).normalize()
    without = len(alone := incidents_with(tor[:0], run, pd.Timedelta(0)))
    found = [incidents_with(tor, run, pd.Timestamp(run.as_of) - end) for end in ends]
    in_open = [int(rows["country"].isin(OPEN_COUNTRIES).sum()) for rows in (alone, *found)]
    print(f"Without Tor: {without} incidents, {in_open[0]} in open countries.")
    print(f"Added in each of {SHIFTS} shifts: {[len(rows) - without for rows in found]}")
    print(f"Of those, in open countries: {[count - in_open[0] for count in in_open[1:]]}")


@click.command(help=__doc__)
@click.argument("inbox", type=FOLDER)
@click.option("--measurements", type=FOLDER, help="An inbox with OONI's counts of another year.")
def main(inbox: Path, measurements: Path | None) -> None:
    with TemporaryDirectory() as data:
        run = loaded(inbox, Path(data, "tor"))
        signals = run.store.read(SIGNALS)
        tor = signals[signals["name"].isin(SIGNAL_OF.values())]
        print_agreement(tor, run.store.read(HINDSIGHT_INCIDENTS), run.settings)
        if measurements:
            print_placebo(tor, loaded(measurements, Path(data, "measured")))


if __name__ == "__main__":
    main()
