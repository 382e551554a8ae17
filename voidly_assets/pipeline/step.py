"""A step is an asset without Dagster: it loads, calls a typed function, stores and describes."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import Any, Literal

from voidly_assets.errors import InputError, Skipped
from voidly_assets.result_cache import NO_CACHE, ResultCache
from voidly_assets.settings import Settings
from voidly_assets.store import WHOLE, Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import AS_OF

Group = Literal[
    "evidence",
    "features",
    "forecast",
    "gate",
    "other_models",
    "benchmark",
    "asn",
    "uncertainty",
    "publish",
]

log = logging.getLogger("voidly")


def yesterday() -> date:
    return datetime.now(UTC).date() - timedelta(days=1)


@dataclass(frozen=True)
class Run:
    """Everything that a step may depend on besides its upstream tables."""

    store: Store
    settings: Settings
    inbox: Path
    simulated: bool = False
    live: bool = False
    requested_as_of: date | None = None
    latest_as_of: date | None = None
    """Set by a schedule: the day before its tick. Evidence that ends sooner ends the run sooner."""
    run_id: str = ""
    all_settings: Settings | None = None
    """While a step runs, `settings` holds only what it declares. A decision records these."""
    fingerprint: str = ""
    """A hash of all that the running step is made from."""
    cache: ResultCache = NO_CACHE
    """What the running step worked out the last time, such as each fold's predictions."""

    @property
    def as_of(self) -> date:
        """The day that the `evidence` asset settled on."""
        if not (built := self.store.rows(AS_OF)):
            raise InputError("evidence is not built yet: materialize the upstream assets first")
        day: date = built[0]["as_of"]
        return day

    def stamp(self) -> dict[str, object]:
        """What every published document starts with."""
        return {"as_of": self.as_of, "simulated": self.simulated}


@dataclass(frozen=True)
class Check:
    name: str
    doc: str
    blocking: bool = False


@dataclass(frozen=True)
class Finding:
    """The result of a check."""

    passed: bool
    detail: str = ""


@dataclass(frozen=True)
class Summary:
    """What a step tells the UI beyond the schema, row count and preview, which are added for it."""

    metrics: Mapping[str, float | int | str | bool] = field(default_factory=dict)
    markdown: Mapping[str, str] = field(default_factory=dict)
    findings: Mapping[str, Finding] = field(default_factory=dict)
    """By check name. A check without one was not made."""
    skipped: str | None = None


SCHEMA = Check("schema", "Whether columns, types, nulls and keys are as declared.", blocking=True)

Compute = Callable[[Run], Summary | None]


@dataclass(frozen=True)
class Step:
    name: str
    group: Group
    doc: str
    compute: Compute
    deps: Sequence[str] = ()
    """Assets that it reads, which must all be built from the same evidence."""
    stored: Sequence[str] = ()
    """Assets whose last output it reads, however old: a fit or a score says for itself what it is for."""
    records: Sequence[Table] = ()
    """The records that it reads."""
    settings: Sequence[str] = ()
    """The groups of settings that it reads."""
    tables: Sequence[Table] = ()
    """What it writes, or adds to; the first is the one that the UI shows."""
    parts: Sequence[str] = (WHOLE,)
    publishes: Sequence[str] = ()
    """Files that it writes in `published/`."""
    kinds: Sequence[str] = ("pandas",)
    checks: Sequence[Check] = ()
    weekly: bool = False
    """It trains or judges models, so the daily refresh leaves it alone."""
    built_in: bool = False
    """No model file has a say in it, so an edit to one leaves it up to date."""
    main_process_only: bool = False
    """It decides or alerts, runs a user's code, whose output belongs in its own log, or loads PyTorch."""
    typical_seconds: float = 0.1
    """Roughly how long it takes, so that long chains of work can be begun first."""
    preload: Callable[[Run], object] | None = None
    """Loads what it will need, while the second process has nothing to do. It is then left to that one."""
    outside: Callable[[Run], Any] | None = None
    """What it reads outside the graph, such as the clock. It is skipped only if that too is the same."""
    readable: Mapping[str, Collection[str] | None] = field(default_factory=dict)
    """Worked out from all the above when the graph is assembled."""
    downstream_seconds: float = 0
    """So is this: the longest chain of work that waits for it."""

    @property
    def upstream(self) -> list[str]:
        return list(dict.fromkeys([*self.deps, *self.stored]))

    @property
    def ahead(self) -> bool:
        """Whether it may be built before its turn. What lies `outside` may have changed by then."""
        return not (self.main_process_only or self.outside)

    @property
    def all_checks(self) -> list[Check]:
        return [*self.checks, SCHEMA] if self.tables else list(self.checks)

    def run(self, run: Run) -> Summary:
        try:
            return self.compute(run) or Summary()
        except Skipped as reason:
            # Rows from an earlier run must not pass for this run's.
            for table, part in product(self.tables, self.parts):
                if not table.record:
                    run.store.clear(table, part)
            return Summary(skipped=str(reason))


def always(_: Run) -> str:
    """For `outside`, where only running the step can tell whether anything is new."""
    return datetime.now(UTC).isoformat()


def step(group: Group, *, name: str = "", doc: str = "", **declared: Any) -> Callable[[Compute], Step]:
    """Declare a step, named and described by its function unless told otherwise. See `Step` for the rest."""

    def declare(compute: Compute) -> Step:
        described = doc or inspect.getdoc(compute) or declared["tables"][0].doc
        return Step(name or compute.__name__, group, described, compute, **declared)

    return declare
