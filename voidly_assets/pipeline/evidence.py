"""Steps from raw files to country-days, curated incidents and elections."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.errors import NoEvidence
from voidly_assets.evidence import totals
from voidly_assets.evidence.inbox import FOLDERS, misplaced
from voidly_assets.evidence.intake import Rejection, cached_rows, take_in
from voidly_assets.pipeline.official_days import latest_allowed, record_day, settle_day
from voidly_assets.pipeline.restore import record_raw_files
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, always, step
from voidly_assets.sources import COUNT_FOLDERS, LOADERS, READERS, SOURCES
from voidly_assets.sources.declaration import Loader, Source
from voidly_assets.tables.evidence import (
    AS_OF,
    ASN_DAY,
    COUNTRY_DAY,
    COUNTRY_HOUR,
    EVIDENCE,
    RAW_FILES,
    REJECTED_FILES,
    SERIES_DAY,
)
from voidly_assets.tables.runs import OFFICIAL_DAYS, RAW_FILE_CHANGES

DUCKDB = ("duckdb",)
ALL_READABLE = Check("all_files_readable", "Whether every file and row of this folder could be read.")


def _raw_step(folder: str, source: Source) -> Step:
    @step(
        "evidence",
        name=f"raw_{folder}",
        doc=f"{source.doc}: the files of `{folder}/`, kept unchanged under their hashes.",
        deps=[f"fetch_{fetcher.name}" for fetcher in source.fetchers] or ["data_folder"],
        settings=["evidence"],
        tables=(RAW_FILES, REJECTED_FILES, RAW_FILE_CHANGES),
        parts=[folder],
        outside=always,
        kinds=DUCKDB,
        checks=(ALL_READABLE,),
    )
    def raw(run: Run) -> Summary:
        intake = take_in(run.store, run.settings.evidence, run.inbox, folder, source.reader)
        # Some folder has to answer for the files that are in none.
        rejections = intake.rejections + (_misplaced(run) if folder == "evidence" else [])
        record_raw_files(run.store, folder, intake.files)
        run.store.write(RAW_FILES, pd.DataFrame(map(vars, intake.files)), folder)
        run.store.write(REJECTED_FILES, pd.DataFrame(map(asdict, rejections)), folder)
        return Summary(
            metrics={
                "files": len(intake.files),
                "newly_read": intake.newly_read,
                "rows_in_files": intake.rows,
                "rejected": len(rejections),
            },
            findings={ALL_READABLE.name: Finding(not rejections, _listed(rejections))},
        )

    return raw


def _misplaced(run: Run) -> list[Rejection]:
    reason = f"not in a folder that is read: move it into one of {', '.join(FOLDERS)}"
    return [Rejection(path, None, reason) for path in misplaced(run.inbox)]


def _listed(rejections: Sequence[Rejection], most: int = 20) -> str:
    lines = [f"{r.path}{f', line {r.line}' if r.line else ''}: {r.reason}" for r in rejections[:most]]
    if len(rejections) > most:
        lines.append(f"and {len(rejections) - most} more in rejected_files")
    return "\n".join(lines)


def _cached(run: Run, *folders: str) -> DuckDBPyRelation:
    return cached_rows(run.store, run.settings.evidence, {folder: READERS[folder] for folder in folders})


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


def _loader_step(loader: Loader, folders: Sequence[str]) -> Step:
    @step(
        "evidence",
        name=loader.name,
        doc=loader.doc,
        deps=[*(f"raw_{folder}" for folder in folders), "evidence"],
        settings=["evidence", *loader.settings],
        tables=loader.tables,
        kinds=DUCKDB,
    )
    def load(run: Run) -> None:
        built = loader.build(_cached(run, *folders), run.as_of, run.settings)
        for table, rows in zip(loader.tables, built, strict=True):
            run.store.write(table, rows)

    return load


STEPS: list[Step] = [
    *(_raw_step(folder, source) for folder, source in SOURCES.items()),
    evidence,
    country_day,
    series_day,
    country_hour,
    asn_day,
    *(_loader_step(loader, folders) for loader, folders in LOADERS.items()),
]
