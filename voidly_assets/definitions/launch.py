"""Runs assets through Dagster from the command line, recording the run where the UI will find it."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import dagster as dg
from sqlalchemy.exc import DBAPIError

from voidly_assets.definitions.alerts import COMMAND_JOB, report_killed_commands, step_failure_cause
from voidly_assets.definitions.automation import DAILY, WEEKLY, folder_config
from voidly_assets.definitions.build import build_definitions
from voidly_assets.definitions.event_log import open_instance
from voidly_assets.definitions.history import folder_tag
from voidly_assets.definitions.progress import showing_progress
from voidly_assets.definitions.trials import TRIAL
from voidly_assets.definitions.weeks import BENCHMARK_WEEK
from voidly_assets.errors import InputError, UsageError
from voidly_assets.files import write_text
from voidly_assets.pipeline.runs import Request
from voidly_assets.second_process import STARTED_EARLY


@dataclass(frozen=True)
class Launched:
    materialized: list[str]
    warnings: list[str]
    errors: list[str]
    trial: Path | None
    """Its workspace, if the run was one."""


@contextmanager
def _run_history(data: Path) -> Iterator[dg.DagsterInstance]:
    home = Path(os.environ.get("DAGSTER_HOME") or data / "dagster_home").resolve()
    if not (home / "dagster.yaml").exists():
        write_text(home / "dagster.yaml", Path(__file__).with_name("dagster.yaml").read_text())
    # A failure reaches the user as one line, not as Dagster's tracebacks too.
    logging.getLogger("dagster").disabled = True
    try:
        with open_instance(home) as instance:
            yield instance
    except dg.DagsterInvalidConfigError as error:
        raise InputError(f"--set: {error.errors[0].message}") from None
    except DBAPIError as error:
        raise InputError(f"the run history of {home} cannot be written: {error.orig}") from None


def selected_job(data: str, selection: str | None) -> dg.JobDefinition:
    definitions = build_definitions(Path(data))
    # Raised by Dagster's own parser, about an option that no user passes.
    warnings.filterwarnings("ignore", "Parameter `include_sources`", dg.BetaWarning)
    try:
        chosen: dg.AssetSelection = DAILY | WEEKLY
        if selection:
            chosen = (
                dg.AssetSelection.from_coercible([part.strip() for part in selection.split(",")]) & chosen
            )
        found = chosen.resolve(definitions.resolve_asset_graph())
    except Exception as error:  # The parser raises several kinds.
        raise UsageError(f"--select {selection!r}: {str(error).splitlines()[0]}") from None
    if not found:
        raise UsageError(f"--select {selection!r} matches no asset")
    return dg.Definitions(
        assets=definitions.assets,
        resources=definitions.resources,
        executor=definitions.executor,
        jobs=[dg.define_asset_job(COMMAND_JOB, chosen)],
    ).resolve_job_def(COMMAND_JOB)


def _run_failure(events: Sequence[dg.DagsterEvent]) -> str:
    """For a fault outside any step, such as a scheduler that does not answer."""
    errors = filter(None, (getattr(event.event_specific_data, "error", None) for event in events))
    return next((f"the run failed: {(e.cause or e).message.strip()}" for e in errors), "the run failed")


def launch(data: Path, selection: str | None, request: Request) -> Launched:
    data = data.resolve()
    job, config = selected_job(str(data), selection), folder_config(data, as_of=request.as_of)
    config["resources"]["settings"] = {"config": request.settings}
    # The event log has every detail; the terminal gets the progress.
    config["loggers"] = {"console": {"config": {"log_level": "CRITICAL"}}}
    tags = folder_tag(data)
    with _run_history(data) as instance:
        report_killed_commands(data, instance)
        if job.executor_def is dg.in_process_executor:
            with showing_progress(len(job.graph.nodes)):
                return _launched(
                    job.execute_in_process(config, instance=instance, raise_on_error=False, tags=tags)
                )
        if second := STARTED_EARLY.get():  # Before the settings said that a cluster does the work.
            second.close()
        remote = dg.build_reconstructable_job(
            __name__,
            selected_job.__name__,
            reconstructable_kwargs={"data": str(data), "selection": selection},
        )
        with dg.execute_job(remote, instance, config, tags) as result:
            return _launched(result)


def _launched(result: dg.ExecuteInProcessResult | dg.JobExecutionResult) -> Launched:
    # Only the first: on Dask, the steps after a failed one each fail too.
    errors = [step_failure_cause(event) for event in result.get_step_failure_events()[:1]]
    made = {
        str(event.asset_key and event.asset_key.to_user_string()): event
        for event in result.get_asset_materialization_events()
    }
    return Launched(
        [name for name in made if name not in (TRIAL, BENCHMARK_WEEK)],
        [
            f"{check.asset_key.to_user_string()} ({check.check_name}): {check.description}"
            for check in result.get_asset_check_evaluations()
            if not check.passed
        ],
        errors or ([] if result.success else [_run_failure(result.all_events)]),
        Path(str(made[TRIAL].materialization.metadata["workspace"].value)) if TRIAL in made else None,
    )
