"""Jobs, schedules and the inbox sensor. A scheduled run takes its day from its tick, not the clock."""

from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import dagster as dg

from voidly_assets.files import json_hash
from voidly_assets.folder import open_folder

RUNNING = dg.DefaultScheduleStatus.RUNNING
WEEKLY = dg.AssetSelection.tag("cadence", "weekly")
FIRST_THURSDAY = datetime(2020, 1, 2, 4, 45)
SENSOR_SECONDS = 60


def folder_config(data: Path, **days: date | None) -> dict[str, Any]:
    given = {name: str(day) for name, day in days.items() if day}
    return {"resources": {"folder": {"config": {"path": str(data), **given}}}}


def _weekly_benchmark(data: Path) -> tuple[Any, Any]:
    # The job has the partitions, not the assets, so that "Materialize all" needs no choice of week.
    weeks = dg.TimeWindowPartitionsDefinition(
        start=FIRST_THURSDAY, cron_schedule="45 4 * * 4", fmt="%Y-%m-%d", timezone="UTC", end_offset=1
    )
    config = dg.PartitionedConfig(
        partitions_def=weeks,
        run_config_for_partition_key_fn=lambda thursday: folder_config(
            data, latest_as_of=date.fromisoformat(thursday) - timedelta(days=1)
        ),
    )
    job = dg.define_asset_job(
        "weekly_benchmark",
        WEEKLY.upstream() | dg.AssetSelection.assets("champions"),
        config=config,
        description="Retrains, benchmarks and gates every model, as of the day before a Thursday.",
    )

    @dg.schedule(job=job, cron_schedule="45 4 * * 4", execution_timezone="UTC", default_status=RUNNING)
    def weekly_benchmark_schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        thursday = str(context.scheduled_execution_time.date())
        return dg.RunRequest(run_key=thursday, partition_key=thursday)

    return job, weekly_benchmark_schedule


def _daily(data: Path, job: Any, cron: str, from_tick: bool = False) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        day = context.scheduled_execution_time.date()
        config = folder_config(data, latest_as_of=day - timedelta(days=1) if from_tick else None)
        return dg.RunRequest(run_key=str(day), run_config=config)

    return dg.ScheduleDefinition(
        job=job, cron_schedule=cron, execution_fn=request, execution_timezone="UTC", default_status=RUNNING
    )


def _inbox_sensor(data: Path, job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        job=job, minimum_interval_seconds=SENSOR_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def new_inbox_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refreshes the forecasts when the inbox has changed and then stood still for one tick."""
        files = (path for path in open_folder(data).inbox_of(data).rglob("[!.]*") if path.is_file())
        state = json_hash({str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in files})
        seen, handled = (context.cursor or f"{state} {state}").split()
        context.update_cursor(f"{state} {state if state == seen else handled}")
        if state != seen:
            return dg.SkipReason("The inbox is changing")
        if state == handled:
            return dg.SkipReason("No new files")
        trained = (data / "lineage" / "onset_skill.json").exists()
        return dg.RunRequest(job_name=job.name) if trained else dg.SkipReason("No models yet")

    return new_inbox_files


def automation(data: Path) -> dg.Definitions:
    everything_daily = dg.AssetSelection.all() - WEEKLY
    refresh = dg.define_asset_job(
        "daily_refresh",
        everything_daily,
        description="Takes in new evidence and forecasts with the stored models.",
    )
    weekly_job, weekly_schedule = _weekly_benchmark(data)
    return dg.Definitions(
        jobs=[refresh, weekly_job],
        schedules=[_daily(data, refresh, "0 4 * * *", from_tick=True), weekly_schedule],
        sensors=[_inbox_sensor(data, refresh)],
    )
