"""Sensors that raise the alerts that a run cannot: its own failure, and its absence."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock, Timeout

from voidly_assets.definitions.history import folder_tag
from voidly_assets.definitions.resources import request_from
from voidly_assets.definitions.trials import TRIAL
from voidly_assets.definitions.weeks import BENCHMARK_WEEK
from voidly_assets.errors import InputError
from voidly_assets.folder import RUN_LOCK
from voidly_assets.pipeline.monitoring import check_on, report_failure
from voidly_assets.pipeline.step import yesterday

RUNNING = dg.DefaultSensorStatus.RUNNING
UNFINISHED = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
COMMAND_JOB = "voidly_run"
CHECK_SECONDS = 300
TRIAL_JOBS = ("try_settings", "benchmark_backfill")


def step_failure_cause(event: dg.DagsterEvent) -> str:
    failure = event.step_failure_data
    if failure.user_failure_data:
        return str(failure.user_failure_data.description)
    error = failure.error.cause or failure.error if failure.error else None
    return f"{event.step_key} failed: {error.message.strip() if error else 'no cause given'}"


def _is_a_trial_by_selection(run: dg.DagsterRun) -> bool:
    assets = {key.to_user_string() for key in run.asset_selection or ()}
    only_trials = bool(assets) and assets <= {TRIAL, BENCHMARK_WEEK}
    return only_trials or run.job_name in TRIAL_JOBS or "dagster/backfill" in run.tags


def _report(data: Path, instance: dg.DagsterInstance, run: dg.DagsterRun, cause: str) -> None:
    resources: Any = run.run_config.get("resources", {})
    folder, settings = (resources.get(name, {}).get("config", {}) for name in ("folder", "settings"))
    record = instance.get_run_record_by_id(run.run_id)
    assert record is not None
    with suppress(InputError):  # A day that cannot be read was typed by someone who sees the error.
        request = request_from({"as_of": folder.get("as_of")}, settings)
        report_failure(
            Path(folder.get("path", data)),
            replace(request, trial=_is_a_trial_by_selection(run)),
            f"Run {run.run_id[:8]}",
            record.create_timestamp.replace(tzinfo=UTC),
            cause,
        )


def report_killed_commands(data: Path, instance: dg.DagsterInstance) -> None:
    """The caller holds the folder, so a command that still shows as running was killed."""
    # Only commands: the daemon's runs show as started while they still wait for the folder.
    commands = dg.RunsFilter(job_name=COMMAND_JOB, statuses=UNFINISHED, tags=folder_tag(data))
    for dead in instance.get_runs(commands):
        # In this order, since a second report of the same run adds nothing.
        _report(data, instance, dead, "The command was killed.")
        instance.report_run_failed(dead, "The command was killed.")


def alert_sensors(data: Path) -> dg.Definitions:
    @dg.run_failure_sensor(default_status=RUNNING)
    def failed_runs(context: dg.RunFailureSensorContext) -> None:
        """Raises an alert when an official run fails, crashes or is killed."""
        run = context.dagster_run
        causes = [step_failure_cause(event) for event in context.get_step_failure_events()]
        # Without its id, so that two runs that end alike have one cause.
        ending = (context.failure_event.message or "No cause is known.").replace(f" {run.run_id}", "")
        _report(data, context.instance, run, causes[0] if causes else ending)

    @dg.sensor(minimum_interval_seconds=CHECK_SECONDS, default_status=RUNNING)
    def overdue_alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Notices stale evidence and killed commands, and sends again what an address did not take."""
        if (data / RUN_LOCK).exists():
            with suppress(Timeout), FileLock(data / RUN_LOCK, blocking=False):
                report_killed_commands(data, context.instance)
        return dg.SkipReason(". ".join(check_on(data, yesterday())) or "No alert is waiting")

    return dg.Definitions(sensors=[failed_runs, overdue_alerts])
