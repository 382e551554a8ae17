"""What each asset was last built from, so that a decision can name its evidence and refuse stale inputs."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import voidly_assets
from voidly_assets.errors import InputError
from voidly_assets.files import file_hash, json_hash, read_json, write_json
from voidly_assets.pipeline.step import Run, Step
from voidly_assets.store import Store

Build = dict[str, Any]
SHORT = 16
_EVIDENCE_SETTINGS = {"evidence", "watch", "detector", "targets"}
SHAPING_SETTINGS = {"evidence": _EVIDENCE_SETTINGS, "asn": {"asn"}, "uncertainty": {"uncertainty"}}
"""The sections that each group's tables depend on. The other groups' depend on the backtest too."""


@cache
def _package_hash() -> str:
    root = Path(voidly_assets.__file__).parent
    return json_hash({path.relative_to(root).as_posix(): file_hash(path) for path in root.rglob("*.py")})


def code_version(data: Path, model_files: Iterable[str]) -> str:
    return json_hash([_package_hash(), *(file_hash(data / file) for file in model_files)])[:SHORT]


def _path(store: Store, asset: str) -> Path:
    return store.work / "lineage" / f"{asset}.json"


def last_build(store: Store, asset: str) -> Build | None:
    path = _path(store, asset)
    return read_json(path) if path.exists() else None


def _version(store: Store, asset: str) -> str | None:
    return (last_build(store, asset) or {}).get("data_version")


def _settings_hash(run: Run, group: str) -> str:
    sections = SHAPING_SETTINGS.get(group, _EVIDENCE_SETTINGS | {"backtest"})
    return json_hash(run.settings.model_dump(include=sections))[:SHORT]


def start_build(run: Run, step: Step) -> None:
    """If the step dies halfway or fails a blocking check, nothing downstream may trust what it left."""
    build: Build = {"asset": step.name, "data_version": None, "inputs": {}, "weekly": step.weekly}
    write_json(_path(run.store, step.name), build)


def record_build(run: Run, step: Step, trusted: bool) -> Build:
    store = run.store
    files = [store.published / name for name in step.publishes]
    for table, part in product(step.tables, step.parts):
        files += store.files(table, None if table.record else part)
    build = {
        "asset": step.name,
        "data_version": json_hash([file_hash(path) for path in files if path.is_file()])[:SHORT],
        "code_version": code_version(store.data, run.settings.run.model_files),
        "group": step.group,
        "settings_hash": _settings_hash(run, step.group),
        "inputs": {dep: _version(store, dep) for dep in step.deps},
        "weekly": step.weekly,
        "run_id": run.run_id,
    }
    if trusted:
        write_json(_path(store, step.name), build)
    return build


def upstream(store: Store, assets: Iterable[str], past_weekly: bool = True) -> dict[str, Build]:
    """The builds of `assets` and of all behind them, inputs first."""
    builds: dict[str, Build] = {}

    def visit(asset: str) -> None:
        build = None if asset in builds else last_build(store, asset)
        if build and (past_weekly or not build["weekly"]):
            for dep in build["inputs"]:
                visit(dep)
            builds[asset] = build

    for asset in assets:
        visit(asset)
    return builds


def require_fresh_inputs(run: Run, step: Step) -> None:
    """Daily steps may use last week's models. Nothing else may mix tables from different evidence."""
    # What a fetch brought is judged by its files, not by how the fetch went.
    builds = upstream(run.store, step.deps, step.weekly)
    builds = {asset: build for asset, build in builds.items() if not asset.startswith("fetch_")}
    for asset, build in builds.items():
        changed = [
            d for d, seen in build["inputs"].items() if d in builds and builds[d]["data_version"] != seen
        ]
        if build["data_version"] is None:
            cause = "did not finish, or failed a blocking check"
        elif build["settings_hash"] != _settings_hash(run, build["group"]):
            cause = "was built with other settings"
        elif changed:
            cause = f"was built from an older {changed[0]}"
        else:
            continue
        raise InputError(f"{asset} {cause}: select the upstream assets too, as in '*{step.name}'")
