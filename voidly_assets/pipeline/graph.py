"""All the steps, and running one with its lineage kept."""

import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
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
from voidly_assets.pipeline.step import Run, Step, Summary, log
from voidly_assets.settings import Settings
from voidly_assets.store import Store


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


def execute(step: Step, run: Run) -> tuple[Summary, Build]:
    started = time.perf_counter()
    require_fresh_inputs(run, step)
    start_build(run, step)
    summary = step.run(run)
    build = record_build(run, step)
    log.info("%-34s %5.1f s%s", step.name, time.perf_counter() - started, "  skipped" * bool(summary.skipped))
    return summary, build


def sweep(store: Store, steps: Sequence[Step]) -> None:
    """Remove what a killed run left, and the tables and fits of models that are no longer declared."""
    for folder in ("tables", "records", "published", "models", "lineage", "raw", "cache", "fetched"):
        for path in (store.data / folder).rglob(f".*{PARTIAL}"):
            path.unlink()
    shutil.rmtree(store.data / "scratch", ignore_errors=True)
    parts, names = defaultdict(set), {step.name for step in steps}
    for step in steps:
        for table in step.tables:
            parts[table].update(step.parts)
    for table in (table for table in parts if not table.record):
        store.keep_only(table, parts[table])
    for path in (*store.work.glob("models/*"), *store.work.glob("lineage/*")):
        if path.stem not in names:
            path.unlink()
