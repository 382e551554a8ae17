"""Turns a step into a Dagster asset."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import dagster as dg
import duckdb

from voidly_assets.definitions.history import DECIDED
from voidly_assets.definitions.metadata import check_results, describe, table_schema
from voidly_assets.definitions.settings import settings_key
from voidly_assets.errors import InputError
from voidly_assets.pipeline.start import NotStarted
from voidly_assets.pipeline.step import Step
from voidly_assets.tables.gate import DECISIONS

GRACE = timedelta(hours=2)
RETRIES, RETRY_SECONDS = 2, 3
TOP_PRIORITY = 10_000
LASTING = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


@contextmanager
def plain_failures() -> Iterator[None]:
    """A mistake is told in its own words. A fault of the machine that may pass is tried again."""
    try:
        yield
    except InputError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
    except (OSError, MemoryError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        if getattr(error, "errno", None) in LASTING or "No space left" in str(error):
            raise
        raise dg.RetryRequested(RETRIES, RETRY_SECONDS) from error


def _freshness(step: Step) -> dg.FreshnessPolicy | None:
    """What is published warns after one missed run and fails after two."""
    if not step.publishes and step.name not in ("forecasts", "report"):
        return None
    period = timedelta(days=7 if step.weekly else 1)
    return dg.FreshnessPolicy.time_window(warn_window=period + GRACE, fail_window=2 * period + GRACE)


def _priority(step: Step) -> int:
    """News must not wait for models, nor a long chain of work for a short one."""
    if step.ahead:
        return round(10 * step.downstream_seconds)
    is_quick = step.typical_seconds <= 1
    return TOP_PRIORITY if is_quick else round(10 * (step.typical_seconds + step.downstream_seconds))


def to_asset(step: Step, code_version: str) -> dg.AssetsDefinition:
    shown = step.tables[0] if step.tables else None
    spec = dg.AssetSpec(
        step.name,
        group_name=step.group,
        description=step.doc,
        deps=[*step.upstream, *map(settings_key, step.settings)],
        kinds={*step.kinds[:2], *(["parquet"] if step.tables else [])},
        code_version=code_version,
        freshness_policy=_freshness(step),
        metadata={"dagster/column_schema": table_schema(shown), "dagster/table_name": shown.name}
        if shown
        else {},
        tags={"cadence": "weekly" if step.weekly else "daily"},
        skippable=True,
    )

    @dg.multi_asset(
        name=step.name,
        specs=[spec],
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=step.name, description=c.doc, blocking=c.blocking)
            for c in step.all_checks
        ],
        required_resource_keys={"folder", "sources"},
        can_subset=True,
        op_tags={"dagster/priority": _priority(step)},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        from voidly_assets.definitions.trials import run_as_trial
        from voidly_assets.definitions.weeks import note_official_week

        with plain_failures():
            run = context.resources.sources.applied_to(context.resources.folder.run)
            if run.store.is_trial:
                # It yields nothing, so the catalog keeps today's assets, and the steps behind it are skipped.
                return run_as_trial(context, run)
            selected = context.run.step_keys_to_execute or context.job_def.graph.node_names()
            try:
                summary, build = context.resources.folder.execute(step, run, selected)
            except NotStarted as advice:
                context.log.warning(str(advice))
                yield dg.AssetObservation(
                    step.name, metadata={"how_to_start": dg.MetadataValue.md(str(advice))}
                )
                return
        if context.selected_asset_keys:
            yield dg.MaterializeResult(
                asset_key=step.name,
                metadata=describe(step, run, summary) | {"seconds_to_build": build["seconds"]},
                data_version=dg.DataVersion(build["data_version"]),
            )
        yield from (
            r
            for r in check_results(step, summary)
            if dg.AssetCheckKey(spec.key, str(r.check_name)) in context.selected_asset_check_keys
        )
        if DECISIONS in step.tables:
            context.instance.add_run_tags(context.run.run_id, DECIDED)
        if step.name == "baseline_benchmark":
            note_official_week(context, run)

    return asset
