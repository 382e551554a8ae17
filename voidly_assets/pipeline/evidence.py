"""Steps from raw files to country-days, curated incidents and elections."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, timedelta

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.errors import NoEvidence
from voidly_assets.evidence import coverage, curated, ioda, totals
from voidly_assets.evidence.inbox import FOLDERS
from voidly_assets.evidence.intake import Rejection, cached_rows, take_in
from voidly_assets.evidence.readers import COUNT_FOLDERS
from voidly_assets.pipeline.live import FETCHED_BY
from voidly_assets.pipeline.official_days import latest_allowed, record_day, settle_day
from voidly_assets.pipeline.restore import record_raw_files
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.tables.evidence import (
    AS_OF,
    ASN_DAY,
    COUNTRY_DAY,
    COUNTRY_HOUR,
    CURATED_COVERAGE,
    CURATED_INCIDENTS,
    ELECTIONS,
    EVIDENCE,
    HINDSIGHT_COVERAGE,
    HINDSIGHT_INCIDENTS,
    IODA_EVENTS,
    IODA_SIGNALS,
    RAW_FILES,
    REJECTED_FILES,
    SERIES_DAY,
)
from voidly_assets.tables.runs import OFFICIAL_DAYS, RAW_FILE_CHANGES

DUCKDB = ("duckdb",)
ALL_READABLE = Check("all_files_readable", "Whether every file and row of this folder could be read.")
HOLDS = {
    "ooni": "OONI aggregation exports",
    "censored_planet": "Censored Planet dashboard replies and Hyperquack results",
    "ioda": "IODA signals and outage events",
    "evidence": "Counts from any source, in the plain form",
    "incidents": "Shutdown lists and OONI Findings",
    "elections": "Election calendars",
    "caida": "CAIDA's AS relationships and organisations",
}


def _raw_step(folder: str) -> Step:
    @step(
        "sources",
        name=f"raw_{folder}",
        doc=f"{HOLDS[folder]}: the files of `{folder}/`, kept unchanged under their hashes.",
        deps=FETCHED_BY.get(folder, ["data_folder"]),
        settings=["evidence"],
        tables=(RAW_FILES, REJECTED_FILES, RAW_FILE_CHANGES),
        parts=[folder],
        outside=always,
        kinds=DUCKDB,
        checks=(ALL_READABLE,),
    )
    def raw(run: Run) -> Summary:
        intake = take_in(run.store, run.settings.evidence, run.inbox, folder)
        record_raw_files(run.store, folder, intake.files)
        run.store.write(RAW_FILES, pd.DataFrame(map(vars, intake.files)), folder)
        run.store.write(REJECTED_FILES, pd.DataFrame(map(asdict, intake.rejections)), folder)
        return Summary(
            metrics={
                "files": len(intake.files),
                "newly_read": intake.newly_read,
                "rows_in_files": intake.rows,
                "rejected": len(intake.rejections),
            },
            findings={ALL_READABLE.name: Finding(not intake.rejections, _listed(intake.rejections))},
        )

    return raw


def _listed(rejections: Sequence[Rejection], most: int = 20) -> str:
    lines = [f"{r.path}{f', line {r.line}' if r.line else ''}: {r.reason}" for r in rejections[:most]]
    if len(rejections) > most:
        lines.append(f"and {len(rejections) - most} more in rejected_files")
    return "\n".join(lines)


def _cached(run: Run, *folders: str) -> DuckDBPyRelation:
    return cached_rows(run.store, run.settings.evidence, folders)


@step(
    "evidence",
    deps=[f"raw_{folder}" for folder in (*COUNT_FOLDERS, "incidents")],
    settings=["evidence", "watch"],
    tables=(EVIDENCE, AS_OF, OFFICIAL_DAYS),
    kinds=DUCKDB,
    outside=lambda run: (run.requested_as_of, latest_allowed(run)),
)
def evidence(run: Run) -> Summary:
    """Every source's counts up to the as-of day, with newer files replacing older ones."""
    counts = _cached(run, *COUNT_FOLDERS)
    try:
        day = settle_day(run, counts, _cached(run, "incidents"))
    except NoEvidence as error:
        rejections = [Rejection(*row) for row in run.store.relation(REJECTED_FILES).fetchall()]
        raise NoEvidence(
            f"{error}. Set aside:\n{_listed(rejections)}" if rejections else str(error)
        ) from None
    # A simulated world has no clock, unless a schedule lends it one.
    today = day.as_of if run.simulated and not run.latest_as_of else max(latest_allowed(run), day.as_of)
    record_day(run.store, day)
    run.store.write(EVIDENCE, totals.current(counts, day.as_of))
    run.store.write(AS_OF, pd.DataFrame({"as_of": [day.as_of], "today": [today]}))
    (latest,) = counts.aggregate("max(day)").fetchall()[0]
    return Summary(metrics={"as_of": str(day.as_of), "last_day_in_files": str(latest or "")})


@step("evidence", deps=("evidence",), settings=["evidence"], tables=(COUNTRY_DAY,), kinds=DUCKDB)
def country_day(run: Run) -> Summary:
    rows = totals.country_days(run.store.relation(EVIDENCE), run.settings.evidence.min_measurements)
    run.store.write(COUNTRY_DAY, rows)
    sums = run.store.relation(COUNTRY_DAY).aggregate("count(DISTINCT country), count(rate)").fetchall()[0]
    return Summary(metrics={"countries": sums[0], "days_with_a_rate": sums[1]})


@step("evidence", deps=("evidence",), settings=["watch", "targets"], tables=(SERIES_DAY,), kinds=DUCKDB)
def series_day(run: Run) -> None:
    source, domains = run.settings.watch.source, run.settings.targets.domains
    run.store.write(SERIES_DAY, totals.series_days(run.store.relation(EVIDENCE), source, domains))


@step("evidence", deps=("evidence",), tables=(COUNTRY_HOUR,), kinds=DUCKDB)
def country_hour(run: Run) -> None:
    run.store.write(COUNTRY_HOUR, totals.country_hours(run.store.relation(EVIDENCE)))


@step("evidence", deps=("evidence",), tables=(ASN_DAY,), kinds=DUCKDB)
def asn_day(run: Run) -> None:
    run.store.write(ASN_DAY, totals.asn_days(run.store.relation(EVIDENCE)))


@step(
    "evidence",
    deps=("raw_ioda", "evidence"),
    settings=["evidence"],
    tables=(IODA_SIGNALS, IODA_EVENTS),
    kinds=DUCKDB,
)
def ioda_signals(run: Run) -> None:
    """Hourly means of IODA's connectivity signals, and the outages that IODA reported."""
    readings, until = _cached(run, "ioda"), run.as_of + timedelta(days=1)
    run.store.write(IODA_SIGNALS, ioda.hourly_signals(readings, until))
    run.store.write(IODA_EVENTS, ioda.outage_events(readings, until))


@step(
    "evidence",
    deps=("raw_incidents", "evidence"),
    settings=["evidence", "targets"],
    tables=(CURATED_INCIDENTS, CURATED_COVERAGE),
    kinds=DUCKDB,
)
def curated_incidents(run: Run) -> None:
    """Incidents from curated lists as known on the as-of day, each once, and the days that they cover."""
    listed, as_of = _cached(run, "incidents"), run.as_of
    lag = run.settings.targets.curated_lag_days
    run.store.write(CURATED_INCIDENTS, curated.known_incidents(listed, as_of, lag))
    run.store.write(CURATED_COVERAGE, coverage.covered_days(listed, as_of, lag))


@step(
    "evidence",
    deps=("raw_incidents", "evidence"),
    settings=["evidence", "targets"],
    tables=(HINDSIGHT_INCIDENTS, HINDSIGHT_COVERAGE),
    kinds=DUCKDB,
)
def hindsight_incidents(run: Run) -> None:
    listed, as_of = _cached(run, "incidents"), run.as_of
    lag = run.settings.targets.curated_lag_days
    entries = curated.known_incidents(listed, date.max, lag)
    days = coverage.covered_days(listed, date.max, lag)
    run.store.write(HINDSIGHT_INCIDENTS, entries.filter(f"start_day <= '{as_of}'"))
    run.store.write(HINDSIGHT_COVERAGE, days[days["day"] <= pd.Timestamp(as_of)])


@step("evidence", deps=("raw_elections",), settings=["evidence"], tables=(ELECTIONS,), kinds=DUCKDB)
def elections(run: Run) -> None:
    run.store.write(ELECTIONS, _cached(run, "elections").project("country, day").distinct().order("ALL"))


STEPS: list[Step] = [
    *map(_raw_step, FOLDERS),
    evidence,
    country_day,
    series_day,
    country_hour,
    asn_day,
    ioda_signals,
    curated_incidents,
    hindsight_incidents,
    elections,
]
