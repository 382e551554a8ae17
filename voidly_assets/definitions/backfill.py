"""Past Thursdays, as a partitioned job of one op.

The UI offers a backfill of an asset job only if its assets are partitioned, and partitions there would
make "Materialize all" ask for a week. A past week should not show as today's materialization anyway.
"""

from collections.abc import Sequence
from datetime import date, datetime
from pathlib import Path

import dagster as dg

from voidly_assets.definitions.automation import IN_TURN, THURSDAYS, tick_config
from voidly_assets.errors import InputError
from voidly_assets.pipeline.graph import execute, with_upstream
from voidly_assets.pipeline.step import Step

FIRST_THURSDAY = datetime(2020, 1, 2, 4, 45)


def backfill_job(data: Path, steps: Sequence[Step]) -> dg.JobDefinition:
    weekly = with_upstream(steps, ["champions", *(step.name for step in steps if step.weekly)])
    thursdays = dg.TimeWindowPartitionsDefinition(
        start=FIRST_THURSDAY, cron_schedule=THURSDAYS, fmt="%Y-%m-%d", timezone="UTC", end_offset=1
    )

    @dg.op(required_resource_keys={"folder"})
    def benchmark_one_week(context: dg.OpExecutionContext) -> None:
        for step in weekly:
            try:
                execute(step, context.resources.folder.run)
            except InputError as error:
                raise dg.Failure(str(error), allow_retries=False) from None
            context.log.info(f"{step.name} done")

    @dg.job(
        config=dg.PartitionedConfig(
            partitions_def=thursdays,
            run_config_for_partition_key_fn=lambda day: tick_config(data, date.fromisoformat(day)),
        ),
        run_tags=IN_TURN,
    )
    def benchmark_backfill() -> None:
        """What `weekly_benchmark` would have recorded on a past Thursday, from the evidence up to then."""
        benchmark_one_week()

    return benchmark_backfill
