"""A step is an asset without Dagster: it loads, calls a typed function, stores and describes."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from pathlib import Path
from typing import Literal

from voidly_assets.errors import InputError, Skipped
from voidly_assets.folder import open_folder
from voidly_assets.settings import Settings, load_settings
from voidly_assets.store import WHOLE, Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import AS_OF

Group = Literal["evidence", "features", "forecast", "gate", "benchmark", "asn", "uncertainty", "publish"]
log = logging.getLogger("voidly")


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

    @classmethod
    def of(cls, data: Path) -> Run:
        """In a folder as it stands."""
        folder = open_folder(data)
        return cls(Store(data, data), load_settings(data), folder.inbox_of(data), folder.simulated)

    @property
    def as_of(self) -> date:
        """The day that the `evidence` asset settled on."""
        built: date = self.store.read(AS_OF)["as_of"].iloc[0].date()
        if self.requested_as_of not in (None, built):
            raise InputError(
                f"the tables are as of {built}, not {self.requested_as_of}: "
                "select the upstream assets too, as in '*forecast_v1'"
            )
        return built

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
    """By check name."""
    skipped: str | None = None


SCHEMA = Check("schema", "Columns, types, nulls and keys are as declared.", blocking=True)
Compute = Callable[[Run], Summary | None]


@dataclass(frozen=True)
class Step:
    name: str
    group: Group
    doc: str
    compute: Compute
    deps: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    """What it writes; the first is the one that the UI shows."""
    parts: tuple[str, ...] = (WHOLE,)
    publishes: tuple[str, ...] = ()
    """Files that it writes in `published/`."""
    kinds: tuple[str, ...] = ("pandas",)
    checks: tuple[Check, ...] = ()
    weekly: bool = False
    """It trains or judges models, so the daily refresh leaves it alone."""

    def run(self, run: Run) -> Summary:
        try:
            return self.compute(run) or Summary()
        except Skipped as reason:
            # Rows from an earlier run must not pass for this run's.
            for table, part in product(self.tables, self.parts):
                if not table.record:
                    run.store.clear(table, part)
            return Summary(skipped=str(reason))


def step(
    group: Group,
    *,
    deps: Sequence[str] = (),
    tables: Sequence[Table] = (),
    part: str | Sequence[str] = WHOLE,
    publishes: Sequence[str] = (),
    kinds: Sequence[str] = ("pandas",),
    checks: Sequence[Check] = (),
    weekly: bool = False,
    name: str | None = None,
    doc: str | None = None,
) -> Callable[[Compute], Step]:
    """Declare a step, named and described by its function unless told otherwise."""

    def declare(compute: Compute) -> Step:
        return Step(
            name or compute.__name__,
            group,
            doc or inspect.getdoc(compute) or tables[0].doc,
            compute,
            tuple(dict.fromkeys(deps)),
            tuple(tables),
            (part,) if isinstance(part, str) else tuple(part),
            tuple(publishes),
            tuple(kinds),
            (*checks, *([SCHEMA] if tables else [])),
            weekly,
        )

    return declare
