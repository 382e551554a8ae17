"""Running one step: with only what it declares in reach, and only if something has changed."""

import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from voidly_assets.errors import InputError
from voidly_assets.pipeline import lineage
from voidly_assets.pipeline.lineage import Build
from voidly_assets.pipeline.step import SCHEMA, Finding, Run, Step, Summary
from voidly_assets.process import release_unused
from voidly_assets.settings import only
from voidly_assets.store import Store

STEP_LOG = logging.getLogger("voidly.steps")
"""Names each step as it starts."""


def execute(step: Step, run: Run) -> tuple[Summary, Build]:
    STEP_LOG.debug(step.name)
    return _bring_up_to_date(step, run)


def is_worth_trying(step: Step, run: Run) -> bool:
    """Before its turn. Not if it is up to date, nor if that cannot be told."""
    try:
        last = lineage.last_build(run.store, step.name) or {}
        return not _stands(last, lineage.fingerprint(run, step), run)
    except Exception:
        return False


def _stands(build: Build, fingerprint: str, run: Run) -> bool:
    """It was made from the same. One that failed a check is tried again, once in each run."""
    return build.get("fingerprint") == fingerprint and (
        all(finding["passed"] for finding in build["summary"]["findings"].values())
        or bool(run.run_id and build["run_id"] == run.run_id)
    )


def try_to_build(step: Step, run: Run) -> bool:
    """Before its turn, which reports any fault. Says whether others can build on it."""
    try:
        _bring_up_to_date(step, run)
    except Exception:
        return False
    return lineage.is_built(run.store, step.name)


def _bring_up_to_date(step: Step, run: Run) -> tuple[Summary, Build]:
    lineage.require_fresh_inputs(run, step)
    store, fingerprint = run.store, lineage.fingerprint(run, step)
    last = lineage.last_build(store, step.name) or {}
    if _stands(last, fingerprint, run) and last["data_version"] == lineage.data_version(store, step):
        kept = last["summary"]
        return Summary(**kept | {"findings": {n: Finding(**f) for n, f in kept["findings"].items()}}), last

    # If the step dies halfway or fails a blocking check, nothing downstream may trust what it left.
    lineage.save_build(store, {"asset": step.name, "data_version": None, "inputs": {}, "settings": {}})
    cache, started = lineage.result_cache(run, step), time.monotonic()
    try:
        confined = replace(
            run, store=replace(store, readable=step.readable), settings=only(run.settings, step.settings)
        )
        summary = step.run(replace(confined, all_settings=run.settings, fingerprint=fingerprint, cache=cache))
    except Exception:
        if last.get("data_version") == lineage.data_version(store, step):
            lineage.save_build(store, last)
        raise
    cache.drop_unused()
    release_unused()
    if step.tables:
        summary = replace(summary, findings={**summary.findings, SCHEMA.name: _schema_finding(step, store)})
    failed = {name for name, finding in summary.findings.items() if not finding.passed}
    build = {
        "asset": step.name,
        "group": step.group,
        "data_version": lineage.data_version(store, step),
        "code_version": lineage.source_version(run),
        "inputs": lineage.versions(store, step.deps),
        "settings": {group: lineage.settings_version(run, group) for group in step.settings},
        "run_id": run.run_id,
        "seconds": round(time.monotonic() - started, 2),
        # Taken anew, with whatever the step added to the records.
        "fingerprint": lineage.fingerprint(run, step),
        "summary": asdict(summary),
    }
    if not any(check.blocking and check.name in failed for check in step.all_checks):
        lineage.save_build(store, build)
    return summary, build


def _schema_finding(step: Step, store: Store) -> Finding:
    problems = [
        problem for table in step.tables if not table.record for problem in store.problems(table, step.parts)
    ]
    return Finding(not problems, "; ".join(problems))


def execute_all(steps: Sequence[Step], run: Run) -> dict[str, Summary]:
    """Outside Dagster, in order. A failed blocking check stops whatever needs that step."""
    return {step.name: execute(step, run)[0] for step in steps}


def refresh(steps: Sequence[Step], run: Run, first: str) -> str | None:
    """Bring `first`, and the daily assets behind it, into line with a new record. Returns any obstacle."""
    due = {first}
    for step in steps:
        if not step.weekly and due.intersection(step.upstream):
            due.add(step.name)
    try:
        execute_all([s for s in steps if s.name in due and lineage.last_build(run.store, s.name)], run)
    except InputError as error:
        return f"The next refresh will show it, as for now: {error}"
    return None
