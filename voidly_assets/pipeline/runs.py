"""Official runs and trials. Only an official run adds to the records, moves a champion or publishes."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from voidly_assets.errors import InputError
from voidly_assets.files import json_hash, write_json
from voidly_assets.folder import Folder, claim_folder, open_folder, save_folder, writing
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.catalog import load_catalog
from voidly_assets.pipeline import upkeep
from voidly_assets.pipeline.graph import steps_of
from voidly_assets.pipeline.migration import migrate
from voidly_assets.pipeline.official_days import last_official_day
from voidly_assets.pipeline.restore import restore_inbox
from voidly_assets.pipeline.step import Run, yesterday
from voidly_assets.settings import load_settings, overridden
from voidly_assets.store import Store
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS
from voidly_assets.tables.incidents import REVIEWS
from voidly_assets.tables.runs import RAW_FILE_CHANGES


@dataclass(frozen=True)
class Request:
    """What is asked of one run."""

    demo: bool = False
    live: bool = False
    inbox: Path | None = None
    as_of: date | None = None
    latest_as_of: date | None = None
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By section: values for this run alone."""
    trial: bool = False
    """A trial, even if it could be official."""

    def __post_init__(self) -> None:
        if self.as_of and self.as_of > yesterday():
            raise InputError(
                f"{self.as_of} is not over yet: the as-of day can be {yesterday()} at the latest"
            )
        if self.demo + self.live + bool(self.inbox) > 1:
            raise InputError("choose one of the demo, an inbox and live sources")
        if self.inbox and not self.inbox.is_dir():
            raise InputError(f"the inbox {self.inbox} is not a folder")


@contextmanager
def locked_folder(data: Path, request: Request) -> Iterator[None]:
    """The folder, locked, in today's format and tidy, for the length of a run."""
    with writing(data):
        settings, store = load_settings(data), Store(data, data)
        migrate(data)
        upkeep.sweep(store)
        upkeep.bundle_records(store)
        if not (request.demo or request.inbox):
            restore_inbox(store)
        claim_folder(data, request.demo, request.inbox, request.live)
        if request.demo:
            from voidly_assets.pipeline.demo import ensure_demo

            ensure_demo(data, settings.demo)
        if not (catalog := load_catalog(settings, data)).broken_files:
            upkeep.drop_undeclared(store, steps_of(catalog))
        upkeep.prune(store)
        yield


def plan(data: Path, request: Request, run_id: str = "") -> Run:
    """The caller holds the folder. A trial's workspace is made ready."""
    folder, own, store = open_folder(data), load_settings(data), Store(data, data)
    settings, reached = overridden(own, request.settings), last_official_day(store)
    run = Run(
        *(store, settings, folder.inbox_of(data), folder.simulated, folder.live),
        *(request.as_of, request.latest_as_of, run_id),
    )
    asked = request.as_of or request.latest_as_of
    if not (request.trial or settings != own or (asked and reached and asked < reached.as_of)):
        return run
    if not asked and reached:
        run = replace(run, requested_as_of=reached.as_of)
    return replace(run, store=_workspace(run, asked or run.requested_as_of or yesterday()), live=False)


def _workspace(run: Run, day: date) -> Store:
    """It starts from the ledger and the reviews as they stood on its day."""
    official, ledger, settings = run.store, Ledger(run.store), run.settings.model_dump(mode="json")
    reviews = official.relation(REVIEWS).filter(f"known_at <= '{day}'").project("sequence").fetchall()
    paths = [official.path(DECISIONS, e["decision_id"]) for e in ledger.entries() if e["as_of"] <= str(day)]
    paths += [
        official.path(CHAMPION_CHANGES, f"{c['sequence']:06}")
        for c in ledger.changes()
        if c["as_of"] <= str(day)
    ]
    paths += [official.path(REVIEWS, f"{sequence:06}") for (sequence,) in sorted(reviews)]
    name = f"{day}-{json_hash([settings, [path.name for path in paths]])[:8]}"
    trial = Store(official.data, official.data / "trials" / name)
    upkeep.sweep(trial)
    if not trial.journal.commits():
        copy_records([*paths, *official.files(RAW_FILE_CHANGES)], trial, day)
    upkeep.bundle_records(trial)
    write_json(trial.work / "settings.json", settings)
    save_folder(trial.work, Folder(simulated=run.simulated, trial=True))
    return trial


def copy_records(paths: Iterable[Path], target: Store, as_of: date) -> None:
    with target.journal.locked():
        names = {f"{path.parent.name}/{path.name}": path for path in paths}
        for name, path in names.items():
            target.journal.pending(name).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, target.journal.pending(name))
        target.journal.commit(as_of, list(names))
