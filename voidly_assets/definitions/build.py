"""Assembles the Dagster definitions for one data folder."""

from pathlib import Path

import dagster as dg

from voidly_assets.definitions.alerts import alert_sensors
from voidly_assets.definitions.assets import to_asset
from voidly_assets.definitions.automation import automation
from voidly_assets.definitions.code_version import CodeVersions
from voidly_assets.definitions.live import live_definitions
from voidly_assets.definitions.resources import folder_resource
from voidly_assets.definitions.settings import settings_resource, settings_specs
from voidly_assets.definitions.trials import trial
from voidly_assets.definitions.weeks import benchmark_week
from voidly_assets.errors import InputError
from voidly_assets.folder import open_folder
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.settings import RunSettings, load_settings


def _executor(data: Path, settings: RunSettings) -> dg.ExecutorDefinition:
    if settings.executor == "in_process":
        # A process per step would spend four seconds each on imports.
        return dg.in_process_executor
    try:
        from voidly_assets.definitions.cluster import dask_executor
    except ImportError as error:
        raise InputError(f"run.executor is 'dask', which needs the `cluster` extra: {error}") from None
    return dask_executor(data, settings.dask_scheduler)


def build_definitions(data: Path) -> dg.Definitions:
    data = data.resolve()
    open_folder(data)
    settings = load_settings(data)
    versions, steps = CodeVersions(), all_steps(settings, data)
    assets = [to_asset(step, versions.of(step.compute)) for step in steps]
    core = dg.Definitions(
        assets=[*assets, benchmark_week, trial, *settings_specs(data)],
        resources={"folder": folder_resource(data, steps), "settings": settings_resource(settings)},
        executor=_executor(data, settings.run),
    )
    return dg.Definitions.merge(core, live_definitions(), automation(data), alert_sensors(data))
