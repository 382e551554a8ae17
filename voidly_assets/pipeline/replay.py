"""Deciding again from nothing but the kept raw files and settings."""

import math
import os
import shutil
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from voidly_assets.errors import InputError
from voidly_assets.files import file_hash
from voidly_assets.gate.explain import differences
from voidly_assets.gate.ledger import Entry, Ledger
from voidly_assets.pipeline.graph import all_steps, execute, with_upstream
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables.gate import DECISIONS

TOLERANCE = 1e-6
EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class Replay:
    matches: bool
    notes: list[str]


def _damaged(store: Store, entry: Entry) -> list[str]:
    kept = {file["path"]: file["sha256"] for file in entry["raw_files"]} | entry["model_files"]
    return [
        f"{path}, kept as {copy}, {'has been altered' if copy.exists() else 'is missing'}"
        for path, sha256 in kept.items()
        if not (copy := store.raw_file(sha256)).exists() or file_hash(copy) != sha256
    ]


def _restore(store: Store, entry: Entry, scratch: Store) -> Settings:
    """The inbox, the user's models and the ledger, as they were."""

    def copy(source: Path, target: Path) -> Path:
        target.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copyfile(source, target))

    for file in entry["raw_files"]:
        root = scratch.data if file["path"].startswith("fetched/") else scratch.data / "inbox"
        saved = datetime.fromisoformat(file["saved_at"]).replace(tzinfo=UTC) - EPOCH
        times = (saved // timedelta(microseconds=1) * 1000,) * 2
        os.utime(copy(store.raw_file(file["sha256"]), root / file["path"]), ns=times)
    for earlier in Ledger(store).entries(entry["target"]):
        if earlier["sequence"] < entry["sequence"]:
            copy(
                store.path(DECISIONS, earlier["decision_id"]), scratch.path(DECISIONS, earlier["decision_id"])
            )
    model_files = [
        str(copy(store.raw_file(sha256), scratch.data / sha256 / Path(file).name))
        for file, sha256 in entry["model_files"].items()
    ]
    return Settings.model_validate(entry["settings"] | {"run": {"model_files": model_files}})


def _same_figures(before: Entry, after: Entry) -> bool:
    def close(a: float | None, b: float | None) -> bool:
        return a == b if a is None or b is None else math.isclose(a, b, abs_tol=TOLERANCE)

    return len(before["rules"]) == len(after["rules"]) and all(
        old["passed"] == new["passed"] and all(close(old[f], new[f]) for f in ("value", "lower", "upper"))
        for old, new in zip(before["rules"], after["rules"], strict=True)
    )


def replay(store: Store, entry: Entry) -> Replay:
    if entry["verdict"] == "rollback":
        raise InputError("a rollback is a person's decision, so there is nothing to recompute")
    if damaged := _damaged(store, entry):
        return Replay(False, damaged)
    with TemporaryDirectory(prefix="voidly-replay-") as folder:
        scratch = Store(Path(folder), Path(folder))
        settings, as_of = _restore(store, entry, scratch), date.fromisoformat(entry["as_of"])
        run = Run(scratch, settings, scratch.data / "inbox", entry["simulated"], requested_as_of=as_of)
        for step in with_upstream(all_steps(settings, scratch.data), [entry["asset"]]):
            execute(step, run)
        ledger = Ledger(scratch)
        same = [
            e for e in ledger.entries() if all(e[f] == entry[f] for f in ("as_of", "target", "challenger"))
        ]
        if not same:
            return Replay(False, [f"{entry['challenger']} was not judged this time"])
        again = ledger.get(same[-1]["decision_id"]) | {"settings": entry["settings"]}
    versions = {build["asset"]: build["data_version"] for build in again["lineage"]}
    notes = differences(entry, again) + [
        f"{build['asset']} came out differently"
        for build in entry["lineage"]
        if versions.get(build["asset"]) != build["data_version"]
        and not build["asset"].startswith(("fetch_", "raw_"))
    ]
    agreed = all(entry[field] == again[field] for field in ("incumbent", "verdict", "published_verdict"))
    return Replay(agreed and _same_figures(entry, again), notes)
