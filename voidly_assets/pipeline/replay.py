"""Deciding again from nothing but the kept raw files and settings."""

import math
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from voidly_assets import __version__
from voidly_assets.errors import InputError
from voidly_assets.gate.explain import differences
from voidly_assets.gate.ledger import FORMAT_1, Entry, Ledger
from voidly_assets.models.catalog import load_catalog
from voidly_assets.pipeline.execution import execute_all
from voidly_assets.pipeline.graph import steps_of
from voidly_assets.pipeline.restore import put_back
from voidly_assets.pipeline.runs import copy_records
from voidly_assets.pipeline.step import Run
from voidly_assets.raw_archive import copy_out, damaged_raw_files
from voidly_assets.settings import Settings, validated
from voidly_assets.store import Store
from voidly_assets.tables.gate import CHAMPION_CHANGES, DECISIONS
from voidly_assets.tables.incidents import REVIEWS

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Replay:
    matches: bool
    notes: list[str]


def _restore(store: Store, entry: Entry, scratch: Store) -> Settings:
    """The inbox, the user's models, the reviews and the ledger, as they were."""
    put_back(store, entry["raw_files"], scratch.data)
    own = f"{DECISIONS.name}/{entry['decision_id']}.parquet"
    earlier = takewhile(lambda commit: own not in commit["files"], store.journal.commits())
    tables = tuple(f"{table.name}/" for table in (DECISIONS, CHAMPION_CHANGES, REVIEWS))
    names = [name for commit in earlier for name in commit["files"] if name.startswith(tables)]
    copy_records([store.journal.records / name for name in names], scratch, entry["as_of"])
    model_files = []
    for file, sha256 in entry["model_files"].items():
        (scratch.data / sha256).mkdir(exist_ok=True)
        copy_out(store, sha256, copy := scratch.data / sha256 / Path(file).name)
        model_files.append(str(copy))
    run = {"model_files": model_files, "signals": entry["settings"].get("run", {}).get("signals", {})}
    return validated(entry["settings"] | {"run": run}, "its settings")


def _decide_again(store: Store, entry: Entry, scratch: Store) -> Entry | None:
    """Only the models that the decision compared are trained."""
    settings, as_of = _restore(store, entry, scratch), date.fromisoformat(entry["as_of"])
    run = Run(scratch, settings, scratch.data / "inbox", entry["simulated"], requested_as_of=as_of)
    copied = len(Ledger(scratch).entries())
    execute_all(steps_of(load_catalog(settings, scratch.data).only(entry["compared"]), [entry["asset"]]), run)
    ledger = Ledger(scratch)
    same = [e for e in ledger.entries()[copied:] if e["challenger"] == entry["challenger"]]
    return ledger.get(same[-1]["decision_id"]) if same else None


def _same_figures(before: Entry, after: Entry) -> bool:
    def close(a: float | None, b: float | None) -> bool:
        return a == b if a is None or b is None else math.isclose(a, b, abs_tol=TOLERANCE)

    return [rule["id"] for rule in before["rules"]] == [rule["id"] for rule in after["rules"]] and all(
        old["passed"] == new["passed"] and all(close(old[f], new[f]) for f in ("value", "lower", "upper"))
        for old, new in zip(before["rules"], after["rules"], strict=True)
    )


def replay(store: Store, entry: Entry) -> Replay:
    if entry["verdict"] == "rollback":
        raise InputError("a rollback is a person's decision, so there is nothing to recompute")
    kept = {file["sha256"]: file["path"] for file in entry["raw_files"]}
    if damaged := damaged_raw_files(
        store, kept | {sha256: path for path, sha256 in entry["model_files"].items()}
    ):
        return Replay(False, damaged)
    made_by = f"Release {entry['release']} made it, with code {entry['code_version']}; this is {__version__}."
    if entry["release"] == FORMAT_1["release"]:
        raise InputError(
            f"{made_by} That release had other incidents and rules, so replay it there, from a backup"
        )
    with TemporaryDirectory(prefix="voidly-replay-") as folder:
        try:
            again = _decide_again(store, entry, Store(Path(folder), Path(folder)))
        except InputError as error:
            raise InputError(f"today's code cannot replay it: {error}. {made_by}") from None
    if again is None:
        return Replay(False, [f"{entry['challenger']} was not judged this time", made_by])
    # The verdict follows from the rules, and from the other challengers, which were not trained.
    notes = differences(entry, again | {"settings": entry["settings"], "verdict": entry["verdict"]})
    versions = {build["asset"]: build["data_version"] for build in again["lineage"]}
    notes += [
        f"{build['asset']} came out differently"
        for build in entry["lineage"]
        if build["group"] == "evidence"
        and versions.get(build["asset"], build["data_version"]) != build["data_version"]
    ]
    matches = entry["incumbent"] == again["incumbent"] and _same_figures(entry, again)
    return Replay(matches, notes if matches else [*notes, made_by])
