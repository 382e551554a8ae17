"""Turns a step into a Dagster asset, with the metadata and checks that every asset gets."""

import math
from datetime import timedelta
from typing import Any

import dagster as dg

from voidly_assets.errors import InputError
from voidly_assets.gate.explain import markdown_table
from voidly_assets.pipeline.graph import execute
from voidly_assets.pipeline.step import Run, Step, Summary
from voidly_assets.store import quoted
from voidly_assets.tables.declaration import Table

GRACE = timedelta(hours=2)
PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 12


def _schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(c.name, c.type, c.doc, dg.TableColumnConstraints(nullable=c.nullable))
            for c in table.columns
        ]
    )


def _metadata(step: Step, run: Run, summary: Summary) -> dict[str, Any]:
    metadata: dict[str, Any] = {name: dg.MetadataValue.md(text) for name, text in summary.markdown.items()}
    metadata |= {n: v for n, v in summary.metrics.items() if not isinstance(v, float) or math.isfinite(v)}
    metadata |= {"simulated": run.simulated} | ({"skipped": summary.skipped} if summary.skipped else {})
    metadata |= {name: dg.MetadataValue.path(run.store.published / name) for name in step.publishes}
    for table in step.tables[:1]:
        rows = run.store.relation(table, None if table.record else step.parts)
        columns = [name for name in rows.columns if name != "record"][:PREVIEW_COLUMNS]
        first = rows.project(", ".join(map(quoted, columns))).limit(PREVIEW_ROWS).fetchall()
        cells = (
            [f"{c:.4g}" if isinstance(c, float) else "" if c is None else c for c in row] for row in first
        )
        metadata["dagster/row_count"] = rows.aggregate("count(*)").fetchall()[0][0]
        metadata["preview"] = dg.MetadataValue.md(markdown_table(columns, cells))
    return metadata


def _check_results(step: Step, summary: Summary) -> list[dg.AssetCheckResult]:
    return [
        dg.AssetCheckResult(
            check_name=check.name,
            passed=bool(summary.findings[check.name].passed),
            description=summary.findings[check.name].detail or None,
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        )
        for check in step.checks
    ]


def _freshness(step: Step) -> dg.FreshnessPolicy | None:
    """What is published warns after one missed run and fails after two."""
    if not step.publishes and step.name not in ("forecasts", "report"):
        return None
    period = timedelta(days=7 if step.weekly else 1)
    return dg.FreshnessPolicy.time_window(warn_window=period + GRACE, fail_window=2 * period + GRACE)


def to_asset(step: Step, code_version: str) -> dg.AssetsDefinition:
    shown = step.tables[0] if step.tables else None

    @dg.asset(
        name=step.name,
        group_name=step.group,
        description=step.doc,
        deps=step.deps,
        kinds={*step.kinds[:2], *(["parquet"] if step.tables else [])},
        code_version=code_version,
        freshness_policy=_freshness(step),
        metadata={"dagster/column_schema": _schema(shown), "dagster/table_name": shown.name} if shown else {},
        tags={"cadence": "weekly" if step.weekly else "daily"},
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=step.name, description=c.doc, blocking=c.blocking)
            for c in step.checks
        ],
        required_resource_keys={"folder", "sources"},
    )
    def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
        try:
            run = context.resources.sources.applied_to(context.resources.folder.run)
            summary, build = execute(step, run)
        except InputError as error:
            raise dg.Failure(str(error), allow_retries=False) from None
        return dg.MaterializeResult(
            metadata=_metadata(step, run, summary),
            data_version=dg.DataVersion(build["data_version"]),
            check_results=_check_results(step, summary),
        )

    return asset
