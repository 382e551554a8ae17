"""Running steps on a Dask cluster whose workers share the data folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_dask.executor import DaskExecutor

from voidly_assets.definitions.resources import request_from
from voidly_assets.pipeline.runs import locked_folder


def dask_executor(data: Path, scheduler: str) -> dg.ExecutorDefinition:
    class LockingTheFolder(DaskExecutor):
        def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
            config = plan_context.run_config.get("resources", {}).get("folder", {}).get("config", {})
            with locked_folder(data, request_from({"path": str(data)} | config)):
                yield from super().execute(plan_context, execution_plan)

    @dg.executor(name="dask", requirements=dg.multiple_process_executor_requirements())
    def executor(_: dg.InitExecutorContext) -> DaskExecutor:
        return LockingTheFolder("existing", {"address": scheduler})

    return executor
