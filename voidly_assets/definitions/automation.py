"""Jobs, schedules and the folder's sensor. A scheduled run takes its day from its tick, not the clock."""

import json
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg

from voidly_assets.definitions.history import folder_tag
from voidly_assets.definitions.settings import changed_settings
from voidly_assets.definitions.trials import TRIAL
from voidly_assets.definitions.weeks import BENCHMARK_WEEK, THURSDAYS
from voidly_assets.evidence.inbox import FOLDERS, misplaced, offered
from voidly_assets.files import json_hash
from voidly_assets.folder import open_folder
from voidly_assets.pipeline.start import has_source
from voidly_assets.store import Store
from voidly_assets.tables.evidence import RAW_FILES, REJECTED_FILES
from voidly_assets.tables.forecast import FITS_IN_USE

RUNNING = dg.DefaultScheduleStatus.RUNNING
DAILY, WEEKLY = (dg.AssetSelection.tag("cadence", cadence) for cadence in ("daily", "weekly"))
SENSOR_SECONDS = 60
ONE_AT_A_TIME = {"voidly/in_turn": "true", "dagster/priority": "1"}
"""dagster.yaml starts runs with this tag in order, and ahead of any backfill."""


def folder_config(data: Path, **values: object) -> dict[str, Any]:
    given = {name: str(value) for name, value in values.items() if value}
    return {"resources": {"folder": {"config": {"path": str(data), **given}}}}


def _schedule(data: Path, job: Any, cron: str) -> dg.ScheduleDefinition:
    def request(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if not has_source(data):
            return dg.SkipReason(
                "The folder has no evidence yet: launch start_demo or start_live, or fill the inbox"
            )
        day = context.scheduled_execution_time.date()
        return dg.RunRequest(
            run_config=folder_config(data, latest_as_of=day - timedelta(days=1)), tags=folder_tag(data)
        )

    return dg.ScheduleDefinition(
        job=job, cron_schedule=cron, execution_fn=request, execution_timezone="UTC", default_status=RUNNING
    )


def _inbox_sensor(data: Path, refresh: Any, everything: Any) -> dg.SensorDefinition:
    @dg.sensor(
        jobs=[refresh, everything],
        minimum_interval_seconds=SENSOR_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def new_inbox_files(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Starts a run once the inbox differs from what was last read and has stood still for a tick."""
        inbox, store = open_folder(data).inbox_of(data), Store(data, data)
        files = {path: file for folder in FOLDERS for path, file in offered(inbox, data, folder).items()}
        now = {path: file.stat().st_mtime_ns // 1000 for path, file in files.items() if file.is_file()}
        strays = misplaced(inbox)
        read = dict(store.relation(RAW_FILES).project("path, epoch_us(saved_at)").fetchall())
        named = {path for (path,) in store.relation(REJECTED_FILES).project("path").fetchall()}

        # What was last asked for is remembered, so that a run that fails is not started again each minute.
        state, cursor = (
            json_hash([now, strays]),
            json.loads(context.cursor or "{}") if context.cursor and context.cursor[0] == "{" else {},
        )
        result = partial(dg.SensorResult, cursor=json.dumps(cursor | {"seen": state}))
        if now == read and named.issuperset(strays):
            aside = f". Not in a folder that is read: {', '.join(strays[:5])}" if strays else ""
            return dg.SensorResult(skip_reason=f"No new files{aside}", cursor=json.dumps({"seen": state}))
        if state != cursor.get("seen"):
            return result(skip_reason="The inbox is changing")
        if state == cursor.get("asked"):
            return result(skip_reason="A run has been started for these files")
        job = refresh if store.files(FITS_IN_USE) else everything
        return dg.SensorResult(
            [dg.RunRequest(job_name=job.name, tags=folder_tag(data))],
            cursor=json.dumps({"seen": state, "asked": state}),
        )

    return new_inbox_files


def _settings_sensor(data: Path) -> dg.SensorDefinition:
    @dg.sensor(minimum_interval_seconds=SENSOR_SECONDS // 2, default_status=dg.DefaultSensorStatus.RUNNING)
    def edited_settings(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Marks as stale whatever an edit to voidly.toml shapes."""
        return dg.SensorResult(asset_events=list(changed_settings(context.instance, data)))

    return edited_settings


def _hourly_fetch(data: Path) -> dg.ScheduleDefinition:
    """OONI's quota renews every hour, so a long history arrives much sooner than by daily runs."""
    return dg.ScheduleDefinition(
        job_name="fetch_live",
        cron_schedule="30 * * * *",
        tags=folder_tag(data),
        should_execute=lambda _: open_folder(data).live,
        execution_timezone="UTC",
        default_status=RUNNING,
    )


def automation(data: Path) -> dg.Definitions:
    job, assets = partial(dg.define_asset_job, run_tags=ONE_AT_A_TIME), dg.AssetSelection.assets
    whole = partial(job, selection=DAILY | WEEKLY)
    everything = whole("everything", description="Builds every asset from the folder's source, or its inbox.")
    refresh = job(
        "daily_refresh",
        DAILY,
        description="Takes in new evidence, forecasts with the fits in use, and publishes.",
    )
    weekly = whole(
        "weekly_benchmark", description="Retrains, benchmarks and gates every model, and publishes."
    )
    by_hand = [
        whole(
            "start_demo",
            config=folder_config(data, source="demo"),
            description="A first run, on a simulated world.",
        ),
        whole(
            "start_live",
            config=folder_config(data, source="live"),
            description="A first run that fetches from the public services.",
        ),
        job(
            "try_settings",
            assets(TRIAL),
            description="A trial: give `resources.settings` or an earlier `as_of` in the Launchpad.",
        ),
        job(
            "drift_monitor",
            assets("latest_predictions", "forecasts", "calibration_drift"),
            description="The part of the daily refresh that measures drift.",
        ),
        job(
            "uncertainty_sidecar",
            assets("uncertainty", "api_documents", "report"),
            description="The part that scores uncertainty and publishes.",
        ),
        dg.define_asset_job(
            "benchmark_backfill",
            assets(BENCHMARK_WEEK),
            description="Files past weeks of the benchmark. It moves no champion.",
        ),
    ]
    return dg.Definitions(
        jobs=[everything, refresh, weekly, *by_hand],
        schedules=[
            _schedule(data, refresh, "0 4 * * *"),
            _schedule(data, weekly, THURSDAYS),
            _hourly_fetch(data),
        ],
        sensors=[_inbox_sensor(data, refresh, everything), _settings_sensor(data)],
    )
