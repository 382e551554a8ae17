"""Keeps Dagster's run history from growing without end."""

import shutil
from pathlib import Path

import dagster as dg

from voidly_assets.files import json_hash
from voidly_assets.pipeline.lineage import last_build
from voidly_assets.store import Store
from voidly_assets.tables.gate import DECISIONS

KEPT_RUNS = 30
"""Of each job, beside those that a decision or a current asset names."""
PRUNED_JOBS = ("daily_refresh", "weekly_benchmark", "fetch_live", "voidly_run")
FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


def folder_tag(data: Path) -> dict[str, str]:
    """One instance may hold the runs of several folders, and of other projects."""
    return {"voidly/folder": json_hash(str(data))[:12]}


def _named_runs(store: Store) -> set[str]:
    ids = store.relation(DECISIONS).project("unnest(json_extract_string(record, '$..run_id'))").distinct()
    builds = (last_build(store, path.stem) or {} for path in store.work.glob("lineage/*.json"))
    return {run_id for (run_id,) in ids.fetchall()} | {build.get("run_id", "") for build in builds}


def prune_runs(instance: dg.DagsterInstance, store: Store) -> None:
    filters = (
        dg.RunsFilter(job_name=job, statuses=FINISHED, tags=folder_tag(store.data)) for job in PRUNED_JOBS
    )
    old = {run_id for own in filters for run_id in instance.get_run_ids(own)[KEPT_RUNS:]}
    for run_id in old - _named_runs(store) if old else ():
        instance.delete_run(run_id)
        # Dagster empties a run's own SQLite file, but leaves it and the run's logs on disk.
        for file in Path(instance.root_directory).glob(f"history/runs/{run_id}.db*"):
            file.unlink()
        shutil.rmtree(Path(instance.storage_directory(), run_id), ignore_errors=True)
