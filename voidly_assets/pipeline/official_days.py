"""How far a folder has come, and which day a run may move it to."""

from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.errors import NoEvidence
from voidly_assets.evidence import curated
from voidly_assets.evidence.as_of import last_complete_day
from voidly_assets.evidence.sql import literal
from voidly_assets.pipeline.step import Run, yesterday
from voidly_assets.store import Store
from voidly_assets.tables.runs import OFFICIAL_DAYS

GRACE = timedelta(days=3)
"""How far past the last measurement a day may be asked for."""


@dataclass(frozen=True)
class OfficialDay:
    as_of: date
    source: str | None
    measured: bool


def last_official_day(store: Store) -> OfficialDay | None:
    rows = store.relation(OFFICIAL_DAYS).order("as_of DESC").limit(1).fetchall()
    return OfficialDay(*rows[0]) if rows else None


def latest_allowed(run: Run) -> date:
    return run.requested_as_of or min(yesterday(), run.latest_as_of or date.max)


def settle_day(run: Run, counts: DuckDBPyRelation, listed: DuckDBPyRelation) -> OfficialDay:
    """The day asked for, or the last complete one. A folder never moves back, nor on past a lost source."""
    limit, source, before = latest_allowed(run), run.settings.watch.source, last_official_day(run.store)
    watched = counts.filter(f"source = {literal(source)}")
    has_watched, has_any = (bool(rows.limit(1).fetchall()) for rows in (watched, counts))
    paced_by_it = has_watched or (before is not None and before.source == source)
    complete = last_complete_day(counts, source, run.settings.evidence.complete_day_share, limit)

    if not (paced_by_it or has_any or (before and before.measured)):
        if not (complete := curated.end_of_coverage(listed)):
            raise NoEvidence(
                f"no usable evidence in {run.inbox}: it needs measurements or a list of shutdowns"
            )
        return OfficialDay(
            run.requested_as_of or max(min(complete, limit), before.as_of if before else date.min),
            None,
            False,
        )

    what = f"{source} measurements" if paced_by_it else "measurements"
    (last,) = (
        (watched if paced_by_it else counts).filter(f"day <= '{limit}'").aggregate("max(day)").fetchall()[0]
    )
    if not last or not complete:
        lost = f", though the folder had them on {before.as_of}" if before and before.measured else ""
        raise NoEvidence(f"no usable evidence up to {limit}: there are no {what} in {run.inbox}{lost}")
    day = run.requested_as_of or max(complete, before.as_of if before else date.min)
    if day > last + GRACE:
        reached = "" if run.requested_as_of else ", which the folder has reached. Put the missing files back"
        raise NoEvidence(f"there is no evidence for {day}{reached}: the {what} end on {last}")
    return OfficialDay(day, source if has_watched else None, True)


def record_day(store: Store, day: OfficialDay) -> None:
    before = last_official_day(store)
    if before is None or day.as_of > before.as_of:
        store.record(day.as_of, [(OFFICIAL_DAYS, None, pd.DataFrame([vars(day)]))])
