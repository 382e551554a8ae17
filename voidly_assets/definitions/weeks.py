"""The weekly benchmark as an asset with a partition for each Thursday."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

import dagster as dg

from voidly_assets.definitions.assets import plain_failures
from voidly_assets.errors import InputError
from voidly_assets.gate.explain import markdown_table
from voidly_assets.pipeline.step import Run
from voidly_assets.pipeline.weeks import Week, backfill, recorded_week, thursday_after

BENCHMARK_WEEK = "benchmark_week"
THURSDAYS = "45 4 * * 4"
WEEKS = dg.TimeWindowPartitionsDefinition(
    start=datetime(2020, 1, 2, 4, 45), cron_schedule=THURSDAYS, fmt="%Y-%m-%d", timezone="UTC", end_offset=1
)
DECIDED = ("target", "challenger", "incumbent", "verdict", "published_verdict", "decision_id")


def _metadata(week: Week) -> dict[str, Any]:
    shown = week.rows[["model", "n", "auc", "f1_lift_pp", "brier_skill", "lower", "upper"]]
    shown = shown.sort_values("brier_skill", ascending=False).round(3)
    decisions = markdown_table(DECIDED, ([entry[field] for field in DECIDED] for entry in week.decisions))
    if week.trial:
        decisions = (
            f"A backfill's decisions move no champion. `voidly explain --data {week.trial}`\n\n{decisions}"
        )
    plotted = {
        f"{figure}/{model}": float(value)
        for figure in ("brier_skill", "f1_lift_pp")
        for model, value in week.rows.set_index("model")[figure].dropna().items()
    }
    return {
        "as_of": str(week.as_of),
        "decisions": dg.MetadataValue.md(decisions if week.decisions else "None are kept for this week."),
        "benchmark": dg.MetadataValue.md(markdown_table(list(shown.columns), shown.to_numpy().tolist())),
    } | plotted


def note_official_week(context: dg.AssetExecutionContext, run: Run) -> None:
    """An official run fills its week's partition, so that the weekly job itself needs none."""
    thursday = thursday_after(run.as_of)
    if WEEKS.has_partition_key(str(thursday)) and (week := recorded_week(run.store.data, thursday)):
        # Apart from the run, so that the week outlasts the pruning of its events.
        context.instance.report_runless_asset_event(
            dg.AssetMaterialization(BENCHMARK_WEEK, partition=str(thursday), metadata=_metadata(week))
        )


@dg.multi_asset(
    name=BENCHMARK_WEEK,
    specs=[
        dg.AssetSpec(
            BENCHMARK_WEEK,
            deps=["baseline_benchmark"],
            group_name="benchmark",
            kinds={"pandas"},
            code_version="1",
            partitions_def=WEEKS,
            skippable=True,
            description="Each Thursday's benchmark and decisions, from the evidence up to the day before. "
            "The weekly job fills its own week. A backfill files each earlier one once, and moves no "
            "champion.",
        )
    ],
    required_resource_keys={"folder"},
)
def benchmark_week(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult]:
    with plain_failures():
        try:
            week = backfill(
                context.resources.folder.run.store.data,
                date.fromisoformat(context.partition_key),
                context.run.run_id,
            )
        except InputError as error:
            if len(context.job_def.graph.node_names()) == 1:
                raise
            # "Materialize all" has to name some week, which is no reason to fail the rest.
            context.log.warning(f"The week of {context.partition_key} was left out: {error}")
            return
    yield dg.MaterializeResult(asset_key=BENCHMARK_WEEK, metadata=_metadata(week))
