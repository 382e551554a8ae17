"""What a run is given in the Launchpad: the data folder, its day, and any settings to try."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from voidly_assets.definitions.history import prune_runs
from voidly_assets.definitions.settings import report_settings
from voidly_assets.errors import InputError
from voidly_assets.pipeline.ahead import WorkAhead
from voidly_assets.pipeline.lineage import Build
from voidly_assets.pipeline.runs import Request, locked_folder, plan
from voidly_assets.pipeline.step import Run, Step, Summary
from voidly_assets.settings import load_settings
from voidly_assets.store import Store


def request_from(config: Mapping[str, Any], settings: Mapping[str, Any] | None = None) -> Request:
    def day(name: str) -> date | None:
        try:
            return date.fromisoformat(config[name]) if config.get(name) else None
        except ValueError:
            raise InputError(
                f"{name} is {config[name]!r}: write it as YYYY-MM-DD, such as 2025-06-30"
            ) from None

    inbox = Path(config["inbox"]) if config.get("inbox") else None
    if config.get("source") == "inbox" and not inbox:
        (inbox := Path(config["path"]) / "inbox").mkdir(parents=True, exist_ok=True)
    source = config.get("source")
    return Request(
        source == "demo", source == "live", inbox, day("as_of"), day("latest_as_of"), settings or {}
    )


@dataclass
class DataFolder:
    path: Path
    request: Request = field(default_factory=Request)
    planned: Run | InputError | None = None
    trial_is_done: bool = False
    steps: Sequence[Step] = ()
    """Those that may be built ahead: none on a cluster."""
    _ahead: WorkAhead | None = None

    def execute(self, step: Step, run: Run, selected: Collection[str]) -> tuple[Summary, Build]:
        self._ahead = self._ahead or WorkAhead(self.run, self.steps, selected)
        return self._ahead.execute(step, run)

    def close(self) -> None:
        if self._ahead:
            self._ahead.close()

    @property
    def run(self) -> Run:
        """Raises here what was wrong with the request, so that a step reports it in plain words."""
        if isinstance(self.planned, InputError):
            raise self.planned
        assert self.planned is not None
        return self.planned


def folder_resource(data: Path, steps: Sequence[Step]) -> dg.ResourceDefinition:
    def optional(kind: Any, description: str) -> dg.Field:
        return dg.Field(dg.Noneable(kind), is_required=False, description=description)

    schema = {
        "path": dg.Field(str, default_value=str(data), description="The data folder."),
        "source": optional(
            dg.Enum("Source", [dg.EnumValue(name) for name in ("demo", "live", "inbox")]),
            "A simulated world, the public services, or your own files. The folder remembers it.",
        ),
        "inbox": optional(str, "A folder of your files, if not `inbox/` in the data folder."),
        "as_of": optional(
            str,
            "YYYY-MM-DD. By default, the last complete day of evidence. A day before the one that the folder "
            "has reached makes the run a trial, which changes nothing official.",
        ),
        "latest_as_of": optional(
            str, "YYYY-MM-DD. The same, but an earlier day will do if the evidence ends there."
        ),
    }

    @dg.resource(
        schema, required_resource_keys={"settings"}, description="The data folder, held for the run."
    )
    def folder(context: dg.InitResourceContext) -> Iterator[DataFolder]:
        held = DataFolder(Path(context.resource_config["path"]))
        with ExitStack() as stack:
            try:
                held.request = request_from(context.resource_config, context.resources.settings)
                # On Dask each step opens the resource anew, so there the executor holds the folder.
                if load_settings(held.path).run.executor != "dask":
                    stack.enter_context(locked_folder(held.path, held.request))
                    held.steps = steps
                stack.callback(held.close)
                held.planned = plan(held.path, held.request, context.run.run_id if context.run else "")
                if context.instance:
                    report_settings(context.instance, held.path)
                    prune_runs(context.instance, Store(held.path, held.path))
            except InputError as error:
                held.planned = error
            yield held

    return folder
