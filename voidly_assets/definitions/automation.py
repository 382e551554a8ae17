"""Jobs, schedules and the inbox sensor. A scheduled run takes its day from its tick, not the clock."""

from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from voidly_assets.evidence.inbox import FOLDERS, offered
from voidly_assets.files import json_hash
from voidly_assets.folder import open_folder
from voidly_assets.store import Store
from voidly_assets.tables.evidence import RAW_FILES
from voidly_assets.tables.forecast import SCOPES

RUNNING = dg.DefaultScheduleStatus.RUNNING
WEEKLY = dg.AssetSelection.tag("cadence", "weekly")
THURSDAYS = "45 4 * * 4"
SENSOR_SECONDS = 60
IN_TURN = {"voidly/in_turn": "true"}
"""dagster.yaml starts runs with this tag one at a time, in order."""


def folder_config(data: Path, **days: date | None) -> dict[str, Any]:
    given = {name: str(day) for name, day in days.items() if day}
    return {"resources": {"folder": {"config": {"path": str(data), **given}}}}


def tick_config(data: Path, tick: date) -> dict[str, Any]:
    return folder_config(data, latest_as_of=tick - timedelta(days=1))


def _schedule(data: Path, job: Any, cron: str) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        day = context.scheduled_execution_time.date()
        return dg.RunRequest(run_key=str(day), run_config=tick_config(data, day))

    return dg.ScheduleDefinition(
        job=job, cron_schedule=cron, execution_fn=request, execution_timezone="UTC", default_status=RUNNING
    )


def _inbox_sensor(data: Path, refresh: Any, everything: Any) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=[refresh, everything],
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_inbox_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Starts a run once the inbox differs from what was last read and has stood still for a tick."""
        inbox, store = open_folder(data).inbox_of(data), Store(data, data)
        files = {path: file for folder in FOLDERS for path, file in offered(inbox, data, folder).items()}
        now = {path: file.stat().st_mtime_ns // 1000 for path, file in files.items() if file.is_file()}
        read = dict(store.relation(RAW_FILES).project("path, epoch_us(saved_at)").fetchall())
        state, before = json_hash(now), context.cursor
        context.update_cursor(state)
        if now == read:
            return dg.SkipReason("No new files")
        if state != before:
            return dg.SkipReason("The inbox is changing")
        trained = bool(store.files(SCOPES))
        return dg.RunRequest(run_key=state, job_name=(refresh if trained else everything).name)

    return new_inbox_files


def _hourly_fetch(data: Path) -> dg.ScheduleDefinition:
    """OONI's quota renews every hour, so a long history arrives much sooner than by daily runs."""
    return dg.ScheduleDefinition(
        job_name="fetch_live",
        cron_schedule="30 * * * *",
        should_execute=lambda _: open_folder(data).live,
        execution_timezone="UTC",
        default_status=RUNNING,
    )


def automation(data: Path) -> dg.Definitions:
    job, assets = partial(dg.define_asset_job, run_tags=IN_TURN), dg.AssetSelection.assets
    everything = job("everything", description="Materializes every asset.")
    refresh = job(
        "daily_refresh",
        dg.AssetSelection.all() - WEEKLY,
        description="Takes in new evidence and forecasts with the stored models.",
    )
    drift = job(
        "drift_monitor",
        assets("latest_predictions", "forecasts", "calibration_drift"),
        description="Measures each country's calibration drift, from a forecast log brought up to date.",
    )
    sidecar = job(
        "uncertainty_sidecar",
        assets("uncertainty", "api_documents", "report"),
        description="Scores each forecast's uncertainty and republishes the report.",
    )
    weekly = job(
        "weekly_benchmark",
        WEEKLY.upstream() | assets("champions"),
        description="Retrains, benchmarks and gates every model.",
    )
    return dg.Definitions(
        jobs=[everything, refresh, drift, sidecar, weekly],
        schedules=[
            _schedule(data, refresh, "0 4 * * *"),
            _schedule(data, weekly, THURSDAYS),
            _schedule(data, drift, "0 5 * * *"),
            _schedule(data, sidecar, "15 5 * * *"),
            _hourly_fetch(data),
        ],
        sensors=[_inbox_sensor(data, refresh, everything)],
    )
