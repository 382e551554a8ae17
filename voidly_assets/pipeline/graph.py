"""All the steps, and running one with its lineage kept."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path

from voidly_assets.errors import InputError
from voidly_assets.files import PARTIAL
from voidly_assets.models.catalog import load_catalog
from voidly_assets.pipeline import (
    asn,
    benchmark,
    evidence,
    features,
    gate,
    incidents,
    live,
    momentum,
    predicting,
    publish,
    scrutiny,
    training,
    uncertainty,
)
from voidly_assets.pipeline.lineage import Build, record_build, require_fresh_inputs, start_build
from voidly_assets.pipeline.step import SCHEMA, Finding, Run, Step, Summary, log
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table


def all_steps(settings: Settings, data: Path) -> list[Step]:
    """In an order in which they can run."""
    catalog = load_catalog(settings, data)
    stages = (live, evidence, incidents, asn, momentum, uncertainty, publish)
    steps = [step for stage in stages for step in stage.STEPS]
    for staged in (features, training, scrutiny, gate, benchmark, predicting):
        steps += staged.steps(catalog)
    by_name: dict[str, Step] = {}
    for step in steps:
        if by_name.setdefault(step.name, step) is not step:
            raise InputError(f"{step.name} is already the name of an asset")
    for step in steps:
        if unknown := [dep for dep in step.deps if dep not in by_name]:
            raise InputError(f"{step.name} needs {unknown[0]}, which is not an asset")
    return [by_name[name] for name in TopologicalSorter({s.name: s.deps for s in steps}).static_order()]


def with_upstream(steps: Sequence[Step], names: Iterable[str]) -> list[Step]:
    needed = set(names)
    for step in reversed(steps):
        needed |= set(step.deps) if step.name in needed else set()
    return [step for step in steps if step.name in needed]


def _schema_finding(step: Step, store: Store) -> Finding:
    problems = []
    for table in step.tables:
        # A record only grows, so its newest part is the one that this step may have added.
        newest = (
            sorted(store.files(table), key=lambda path: path.stat().st_mtime_ns)[-1:] if table.record else []
        )
        problems += store.problems(table, [path.stem for path in newest] if table.record else step.parts)
    return Finding(not problems, "; ".join(problems))


def execute(step: Step, run: Run) -> tuple[Summary, Build]:
    """The summary comes back with a finding for each of the step's checks."""
    started = time.perf_counter()
    require_fresh_inputs(run, step)
    start_build(run, step)
    summary = step.run(run)
    findings = {check.name: Finding(True, "skipped") for check in step.checks} | dict(summary.findings)
    if step.tables:
        findings[SCHEMA.name] = _schema_finding(step, run.store)
    build = record_build(
        run, step, all(findings[check.name].passed for check in step.checks if check.blocking)
    )
    log.info("%-34s %5.1f s%s", step.name, time.perf_counter() - started, "  skipped" * bool(summary.skipped))
    return replace(summary, findings=findings), build


def sweep(store: Store, steps: Sequence[Step]) -> None:
    """Remove what a killed run left, and the tables and fits of models that are no longer declared."""
    for folder in ("tables", "records", "published", "models", "lineage", "raw", "cache", "fetched"):
        for path in (store.data / folder).rglob(f".*{PARTIAL}"):
            path.unlink()
    shutil.rmtree(store.data / "scratch", ignore_errors=True)
    parts, names = defaultdict[Table, set[str]](set), {step.name for step in steps}
    for step in steps:
        for table in step.tables:
            parts[table].update(step.parts)
    for table in (table for table in parts if not table.record):
        store.keep_only(table, parts[table])
    for path in (*store.work.glob("models/*"), *store.work.glob("lineage/*")):
        if path.stem not in names:
            path.unlink()
