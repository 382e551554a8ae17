"""All the steps, in order, each with what it may read."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path

from voidly_assets.errors import InputError
from voidly_assets.models.catalog import Catalog, load_catalog
from voidly_assets.pipeline import (
    alerts,
    asn,
    audit,
    benchmark,
    compare,
    evidence,
    features,
    gate,
    incidents,
    live,
    momentum,
    predicting,
    publish,
    skill,
    start,
    training,
    uncertainty,
    watchlist,
)
from voidly_assets.pipeline.step import Step
from voidly_assets.settings import Settings
from voidly_assets.tables.evidence import AS_OF, RAW_FILES


def all_steps(settings: Settings, data: Path, needed_for: Collection[str] = ()) -> list[Step]:
    return steps_of(load_catalog(settings, data), needed_for)


def steps_of(catalog: Catalog, needed_for: Collection[str] = ()) -> list[Step]:
    """All, or those in `needed_for` and upstream of them, in an order in which they can run."""
    stages = (live, evidence, incidents, asn, momentum, watchlist, publish)
    declared = [replace(step, built_in=True) for stage in stages for step in stage.STEPS]
    declared += [*alerts.STEPS, *compare.steps(catalog)]
    for staged in (start, features, training, audit, skill, gate, benchmark, predicting, uncertainty):
        declared += staged.steps(catalog)
    by_name: dict[str, Step] = {}
    for step in declared:
        if by_name.setdefault(step.name, step) is not step:
            raise InputError(f"{step.name} is already the name of an asset")
    order = TopologicalSorter({step.name: step.upstream for step in declared}).static_order()
    steps = [by_name[name] for name in order if name in by_name]
    steps = with_upstream(steps, needed_for) if needed_for else steps
    dated = {"evidence"}
    for step in steps:
        if unknown := [dep for dep in step.upstream if dep not in by_name]:
            raise InputError(f"{step.name} needs {unknown[0]}, which is not an asset")
        if dated.intersection(step.upstream):
            dated.add(step.name)
    after = _downstream_seconds(steps)
    return [
        replace(
            step, readable=_readable(step, by_name, step.name in dated), downstream_seconds=after[step.name]
        )
        for step in steps
    ]


def _downstream_seconds(steps: Sequence[Step]) -> dict[str, float]:
    after = {step.name: 0.0 for step in steps}
    for step in reversed(steps):
        for name in step.upstream:
            after[name] = max(after[name], step.typical_seconds + after[step.name])
    return after


def _readable(step: Step, by_name: Mapping[str, Step], dated: bool) -> dict[str, Collection[str] | None]:
    parts: dict[str, set[str]] = {}
    for source in (step, *(by_name[name] for name in step.upstream)):
        for table in (table for table in source.tables if not table.record):
            parts.setdefault(table.name, set()).update(source.parts)
    whole = [*step.records, *(table for table in step.tables if table.record)]
    # Whatever is built on the evidence is stamped with its day and with the credits for its files.
    return {**parts, **{table.name: None for table in (*whole, *((AS_OF, RAW_FILES) if dated else ()))}}


def with_upstream(steps: Sequence[Step], names: Iterable[str]) -> list[Step]:
    needed = set(names)
    for step in reversed(steps):
        if step.name in needed:
            needed.update(step.upstream)
    return [step for step in steps if step.name in needed]
