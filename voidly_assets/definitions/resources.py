"""The data folder as a Dagster resource."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from pathlib import Path

import dagster as dg
from pydantic import Field, PrivateAttr

from voidly_assets.folder import claim_folder, open_folder, writing
from voidly_assets.pipeline.graph import all_steps, sweep
from voidly_assets.pipeline.publish import republish
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import load_settings
from voidly_assets.store import Store
from voidly_assets.tables.evidence import AS_OF


@contextmanager
def holding(data: Path) -> Iterator[None]:
    """The folder, locked and tidy, for the length of a run."""
    with writing(data):
        claim_folder(data)
        sweep(Store(data, data), all_steps(load_settings(data), data))
        try:
            yield
            if (data / "scratch").exists():
                republish(data)
        finally:
            shutil.rmtree(data / "scratch", ignore_errors=True)


class DataFolder(dg.ConfigurableResource):
    path: str = Field(description="The data folder.")
    as_of: str | None = Field(
        default=None, description="YYYY-MM-DD. By default, the last complete day of evidence."
    )
    latest_as_of: str | None = Field(
        default=None,
        description="Use no evidence after this day. If the folder has moved past it, the run works apart "
        "and adds only to the decision ledger and the benchmark history.",
    )
    _run: Run = PrivateAttr()

    @property
    def run(self) -> Run:
        return self._run

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator["DataFolder"]:
        data = Path(self.path)
        # On Dask each step opens the resource anew, so there the executor holds the folder.
        with nullcontext() if load_settings(data).run.executor == "dask" else holding(data):
            self._run = self._describe(data, context)
            yield self

    def _describe(self, data: Path, context: dg.InitResourceContext) -> Run:
        folder, store = open_folder(data), Store(data, data)
        as_of, latest = (date.fromisoformat(day) if day else None for day in (self.as_of, self.latest_as_of))
        past = bool(latest and store.relation(AS_OF).filter(f"as_of > '{latest}'").fetchall())
        return Run(
            Store(data, data / "scratch" / str(latest)) if past else store,
            load_settings(data),
            folder.inbox_of(data),
            simulated=folder.simulated,
            live=folder.live and not past,
            requested_as_of=as_of,
            latest_as_of=latest,
            run_id=context.run.run_id if context.run else "",
        )
