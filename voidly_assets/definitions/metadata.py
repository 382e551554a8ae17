"""What the UI shows of a step's result."""

import math
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from voidly_assets.gate.explain import markdown_table
from voidly_assets.pipeline.step import Run, Step, Summary
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table

PREVIEW_ROWS, PREVIEW_COLUMNS, PREVIEW_AMONG = 5, 14, 400


def table_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [
            dg.TableColumn(c.name, c.type, c.doc, dg.TableColumnConstraints(nullable=c.nullable))
            for c in table.columns
        ]
    )


def _preview(store: Store, step: Step, table: Table) -> dict[str, Any]:
    """The fullest of the newest rows, without the columns in which they have nothing."""
    files = store.files(table, None if table.record else step.parts)
    if not files:
        return {"dagster/row_count": 0}
    count, last = sum(pq.read_metadata(file).num_rows for file in files), pq.ParquetFile(files[-1])
    group = last.read_row_group(last.num_row_groups - 1) if last.num_row_groups else last.read()
    newest = [tuple(row.values()) for row in group[-PREVIEW_AMONG:].to_pylist()]
    newest.reverse()
    rows = sorted(newest, key=lambda row: row.count(None))[:PREVIEW_ROWS]
    shown = [i for i in range(group.num_columns) if any(row[i] not in (None, "") for row in rows)][
        :PREVIEW_COLUMNS
    ]
    cells = (
        [f"{row[i]:.4g}" if isinstance(row[i], float) else "" if row[i] is None else row[i] for i in shown]
        for row in rows
    )
    preview = (
        {"preview": dg.MetadataValue.md(markdown_table([group.column_names[i] for i in shown], cells))}
        if rows
        else {}
    )
    return {"dagster/row_count": count} | preview


def describe(step: Step, run: Run, summary: Summary) -> dict[str, Any]:
    metadata: dict[str, Any] = {name: dg.MetadataValue.md(text) for name, text in summary.markdown.items()}
    for name, value in summary.metrics.items():
        if value is not None and (not isinstance(value, float) or math.isfinite(value)):
            metadata[name] = value
    metadata |= {"simulated": run.simulated} | ({"skipped": summary.skipped} if summary.skipped else {})
    metadata |= {name: dg.MetadataValue.path(run.store.published / name) for name in step.publishes}
    return metadata | (_preview(run.store, step, step.tables[0]) if step.tables else {})


def check_results(step: Step, summary: Summary) -> list[dg.AssetCheckResult]:
    """A check that was not made has no result, and so shows as skipped."""
    return [
        dg.AssetCheckResult(
            check_name=check.name,
            asset_key=step.name,
            passed=bool(finding.passed),
            description=finding.detail or None,
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
        )
        for check in step.all_checks
        if (finding := summary.findings.get(check.name))
    ]
