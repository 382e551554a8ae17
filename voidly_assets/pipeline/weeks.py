"""One week of the benchmark: from the record if it is there, else from a trial that files it once."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from voidly_assets.errors import NoEvidence
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.pipeline.ahead import execute_working_ahead
from voidly_assets.pipeline.benchmark import file_week
from voidly_assets.pipeline.execution import refresh
from voidly_assets.pipeline.graph import all_steps, with_upstream
from voidly_assets.pipeline.runs import Request, plan
from voidly_assets.store import Store
from voidly_assets.tables.benchmark import BENCHMARK_HISTORY

THURSDAY = 3


@dataclass(frozen=True)
class Week:
    as_of: date
    rows: pd.DataFrame
    decisions: list[Entry]
    trial: Path | None = None
    """The workspace that holds its decisions, if they are not official."""


def thursday_after(day: date) -> date:
    """A week is named after the day on which it is benchmarked."""
    return day + timedelta(days=(THURSDAY - day.weekday() - 1) % 7 + 1)


def recorded_week(data: Path, thursday: date) -> Week | None:
    official = Store(data, data)
    rows = (
        official.relation(BENCHMARK_HISTORY)
        .filter(f"as_of >= DATE '{thursday}' - 7 AND as_of < '{thursday}'")
        .df()
    )
    if rows.empty:
        return None
    as_of = rows["as_of"].max().date()
    rows = rows[rows["as_of"] == rows["as_of"].max()]
    for store in (
        official,
        *(Store(data, note.parent) for note in sorted(data.glob(f"trials/{as_of}-*/backfill"))),
    ):
        if found := {
            (e["target"], e["challenger"]): e for e in Ledger(store).entries() if e["as_of"] == str(as_of)
        }:
            return Week(as_of, rows, list(found.values()), store.work if store.is_trial else None)
    return Week(as_of, rows, [])


def backfill(data: Path, thursday: date, run_id: str = "") -> Week:
    """The caller holds the folder. No champion moves, and a week that is recorded stays as it is."""
    if week := recorded_week(data, thursday):
        return week
    trial = plan(data, Request(as_of=thursday - timedelta(days=1), trial=True), run_id)
    steps = all_steps(trial.settings, data)
    execute_working_ahead(with_upstream(steps, ["baseline_benchmark"]), trial)
    if (rows := trial.store.read(BENCHMARK_HISTORY)).empty:
        raise NoEvidence(f"there is too little evidence up to {trial.as_of} to score any model")
    (trial.store.work / "backfill").touch()
    official = plan(data, Request(), run_id)
    file_week(official.store, rows, trial.as_of)
    refresh(steps, official, "report")
    week = recorded_week(data, thursday)
    assert week is not None
    return week
