"""Keeps Dagster's run history from growing without end."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import dagster as dg
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable

from voidly_assets.files import json_hash
from voidly_assets.pipeline.lineage import last_build
from voidly_assets.store import Store
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS

KEPT_RUNS = {"daily_refresh": 10, "weekly_benchmark": 3, "fetch_live": 48, "voidly_run": 10}
"""The newest of each job. A weekly run's events take 7 MB, and a daily one's 2."""
FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
DECIDED, PRUNED = {"voidly/decided": "true"}, {"voidly/events_pruned": "true"}


def folder_tag(data: Path) -> dict[str, str]:
    """One instance may hold the runs of several folders, and of other projects."""
    return {"voidly/folder": json_hash(str(data))[:12]}


def _needed_whole(instance: dg.DagsterInstance, store: Store) -> set[str | None]:
    """The runs behind a current asset, or behind a change of champion."""
    changes = store.relation(CHAMPION_CHANGES).filter("decision_id IS NOT NULL").project("decision_id")
    decisions = store.relation(DECISIONS, [decision_id for (decision_id,) in changes.fetchall()])
    named = decisions.project("unnest(json_extract_string(record, '$..run_id'))").fetchall()
    builds = (last_build(store, path.stem) or {} for path in store.work.glob("lineage/*.json"))
    shown = (record.asset_entry.last_materialization for record in instance.get_asset_records())
    return {
        *(run_id for (run_id,) in named),
        *(build.get("run_id") for build in builds),
        *(event.run_id for event in shown if event),
    }


def _delete_events(instance: dg.DagsterInstance, run_id: str) -> None:
    storage, checks = instance.event_log_storage, AssetCheckExecutionsTable
    storage.delete_events(run_id)
    # Dagster leaves the run's check results and its logs.
    if isinstance(storage, SqlEventLogStorage):
        with storage.index_transaction() as connection:
            connection.execute(checks.delete().where(checks.c.run_id == run_id))
    shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)


def prune_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """A run that made a decision stays in the list, without its events: the ledger explains the decision."""

    def runs(job: str | None = None, tags: dict[str, str] | None = None) -> list[str]:
        chosen = dg.RunsFilter(job_name=job, statuses=FINISHED, tags=folder_tag(store.data) | (tags or {}))
        return list(instance.get_run_ids(chosen))

    old = {run_id for job, kept in KEPT_RUNS.items() for run_id in runs(job)[kept:]} - {*runs(tags=PRUNED)}
    decided = runs(tags=DECIDED)
    for run_id in old - _needed_whole(instance, store) if old else ():
        _delete_events(instance, run_id)
        files = sorted(Path(instance.root_directory).glob(f"history/runs/{run_id}.db*"))
        if run_id in decided:
            instance.add_run_tags(run_id, PRUNED)
            for file in files[:1]:
                with closing(sqlite3.connect(file)) as emptied:
                    emptied.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            instance.run_storage.delete_run(run_id)
            for file in files:
                file.unlink(missing_ok=True)
