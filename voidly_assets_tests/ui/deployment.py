"""A data folder as the UI drives it: its definitions, and its run history."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import dagster as dg
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.loader import LoadingContextForTest

from voidly_assets.definitions.build import build_definitions
from voidly_assets.definitions.event_log import open_instance


@dataclass(frozen=True)
class Deployment:
    data: Path
    definitions: dg.Definitions
    instance: dg.DagsterInstance

    @classmethod
    @contextmanager
    def on(cls, data):
        (home := data / "dagster_home").mkdir(exist_ok=True)
        with open_instance(home) as instance:
            yield cls(data, build_definitions(data), instance)

    def launch(self, job="everything", assets=None, settings=None, partition=None, **folder):
        resources = {
            "folder": {"config": {"path": str(self.data), **folder}},
            "settings": {"config": settings or {}},
        }
        return self.definitions.resolve_job_def(job).execute_in_process(
            {"resources": resources, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            instance=self.instance,
            asset_selection=assets and list(map(dg.AssetKey, assets)),
            partition_key=partition,
            raise_on_error=False,
        )

    def tick(self, schedule, when):
        repository, when = self.definitions.get_repository_def(), datetime.fromisoformat(f"{when}Z")
        schedule = self.definitions.resolve_schedule_def(f"{schedule}_schedule")
        with dg.build_schedule_context(self.instance, when, repository_def=repository) as context:
            requests = schedule.evaluate_tick(context).run_requests
        job = self.definitions.resolve_job_def(schedule.job_name)
        return [job.execute_in_process(r.run_config, instance=self.instance, tags=r.tags) for r in requests]

    def sense(self, sensor, cursor=None):
        with dg.build_sensor_context(self.instance, cursor, definitions=self.definitions) as context:
            result = self.definitions.resolve_sensor_def(sensor).evaluate_tick(context)
        for event in result.asset_events:
            self.instance.report_runless_asset_event(event)
        return result

    def latest(self, asset):
        event = self.instance.get_latest_materialization_event(dg.AssetKey(asset))
        return {name: value.value for name, value in event.asset_materialization.metadata.items()}

    def stale(self):
        """What the UI marks as unsynced, by the class that tells it."""
        graph = self.definitions.resolve_asset_graph()
        resolver = CachingStaleStatusResolver(self.instance, graph, LoadingContextForTest(self.instance))
        keys = (key for key in graph.materializable_asset_keys if not graph.get(key).is_partitioned)
        return {key.to_user_string() for key in keys if resolver.get_status(key) == StaleStatus.STALE}


def materialized(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data.description
