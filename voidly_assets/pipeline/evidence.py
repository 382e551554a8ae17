"""Steps from raw files to country-days, curated incidents and elections."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime, timedelta

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.errors import InputError
from voidly_assets.evidence import coverage, curated, ioda, totals
from voidly_assets.evidence.as_of import last_complete_day
from voidly_assets.evidence.inbox import FOLDERS
from voidly_assets.evidence.intake import Rejection, cached_rows, take_in
from voidly_assets.evidence.readers import COUNT_FOLDERS
from voidly_assets.pipeline.live import FETCHED_BY
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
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

DUCKDB = ("duckdb",)
ALL_READABLE = Check("all_files_readable", "No file or row of this folder was set aside.")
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
        "evidence",
        name=f"raw_{folder}",
        doc=f"{HOLDS[folder]}: the files of `{folder}/`, kept unchanged under their hashes.",
        deps=FETCHED_BY.get(folder, ()),
        tables=(RAW_FILES, REJECTED_FILES),
        part=folder,
        kinds=DUCKDB,
        checks=(ALL_READABLE,),
    )
    def raw(run: Run) -> Summary:
        intake = take_in(run.store, run.settings.evidence, run.inbox, folder)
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
    tables=(EVIDENCE, AS_OF),
    kinds=DUCKDB,
)
def evidence(run: Run) -> Summary:
    """Every source's counts up to the as-of day, with newer files replacing older ones."""
    counts = _cached(run, *COUNT_FOLDERS)
    as_of = _settle_as_of(run, counts)
    run.store.write(EVIDENCE, totals.current(counts, as_of))
    run.store.write(AS_OF, pd.DataFrame({"as_of": [as_of]}))
    (latest,) = counts.aggregate("max(day)").fetchall()[0]
    return Summary(metrics={"as_of": str(as_of), "last_day_in_files": str(latest or "")})


def _settle_as_of(run: Run, counts: DuckDBPyRelation) -> date:
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    limit = run.requested_as_of or min(yesterday, run.latest_as_of or yesterday)
    source, share = run.settings.watch.source, run.settings.evidence.complete_day_share
    last = last_complete_day(counts, source, share, limit)
    if last := last or curated.end_of_coverage(_cached(run, "incidents")):
        return run.requested_as_of or min(last, limit)
    rejections = [Rejection(*row) for row in run.store.relation(REJECTED_FILES).fetchall()]
    raise InputError(
        f"no usable evidence up to {limit} in {run.inbox}: "
        f"it needs measurements in {'/, '.join(COUNT_FOLDERS)}/ or a list in incidents/"
        + (f". Set aside:\n{_listed(rejections)}" if rejections else "")
    )


@step("evidence", deps=("evidence",), tables=(COUNTRY_DAY,), kinds=DUCKDB)
def country_day(run: Run) -> Summary:
    rows = totals.country_days(run.store.relation(EVIDENCE), run.settings.evidence.min_measurements)
    run.store.write(COUNTRY_DAY, rows)
    sums = run.store.relation(COUNTRY_DAY).aggregate("count(DISTINCT country), count(rate)").fetchall()[0]
    return Summary(metrics={"countries": sums[0], "days_with_a_rate": sums[1]})


@step("evidence", deps=("evidence",), tables=(SERIES_DAY,), kinds=DUCKDB)
def series_day(run: Run) -> None:
    source, domains = run.settings.watch.source, run.settings.targets.domains
    run.store.write(SERIES_DAY, totals.series_days(run.store.relation(EVIDENCE), source, domains))


@step("evidence", deps=("evidence",), tables=(COUNTRY_HOUR,), kinds=DUCKDB)
def country_hour(run: Run) -> None:
    run.store.write(COUNTRY_HOUR, totals.country_hours(run.store.relation(EVIDENCE)))


@step("evidence", deps=("evidence",), tables=(ASN_DAY,), kinds=DUCKDB)
def asn_day(run: Run) -> None:
    run.store.write(ASN_DAY, totals.asn_days(run.store.relation(EVIDENCE)))


@step("evidence", deps=("raw_ioda", "evidence"), tables=(IODA_SIGNALS, IODA_EVENTS), kinds=DUCKDB)
def ioda_signals(run: Run) -> None:
    """Hourly means of IODA's connectivity signals, and the outages that IODA reported."""
    readings, until = _cached(run, "ioda"), run.as_of + timedelta(days=1)
    run.store.write(IODA_SIGNALS, ioda.hourly_signals(readings, until))
    run.store.write(IODA_EVENTS, ioda.outage_events(readings, until))


@step(
    "evidence",
    deps=("raw_incidents", "evidence"),
    tables=(CURATED_INCIDENTS, CURATED_COVERAGE, HINDSIGHT_INCIDENTS, HINDSIGHT_COVERAGE),
    kinds=DUCKDB,
)
def curated_incidents(run: Run) -> None:
    """Incidents from curated lists as known on the as-of day, each once, and the days that they cover."""
    listed, as_of = _cached(run, "incidents"), run.as_of
    lag = run.settings.targets.curated_lag_days
    run.store.write(CURATED_INCIDENTS, curated.known_incidents(listed, as_of, lag))
    run.store.write(CURATED_COVERAGE, coverage.covered_days(listed, as_of, lag))
    entries, days = (
        curated.known_incidents(listed, date.max, lag),
        coverage.covered_days(listed, date.max, lag),
    )
    run.store.write(HINDSIGHT_INCIDENTS, entries.filter(f"start_day <= '{as_of}'"))
    run.store.write(HINDSIGHT_COVERAGE, days[days["day"] <= pd.Timestamp(as_of)])


@step("evidence", deps=("raw_elections",), tables=(ELECTIONS,), kinds=DUCKDB)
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
    elections,
]
