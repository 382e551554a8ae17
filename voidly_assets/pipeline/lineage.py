"""What each asset was last built from, so that a decision can name its evidence and refuse stale inputs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import voidly_assets
from voidly_assets.errors import InputError
from voidly_assets.files import file_hash, json_hash, read_json, write_json
from voidly_assets.models.catalog import imported_by
from voidly_assets.models.fits import fit_path, library_versions
from voidly_assets.pipeline.step import Run, Step
from voidly_assets.result_cache import ResultCache
from voidly_assets.settings import group_values
from voidly_assets.store import Store
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.evidence import AS_OF
from voidly_assets.tables.forecast import FITS_IN_USE

Build = dict[str, Any]
SHORT = 16
RESULTS = "cache/results"


@cache
def _package_hash() -> str:
    root = Path(voidly_assets.__file__).parent
    files = (path for pattern in ("*.py", "templates/*") for path in root.rglob(pattern))
    return json_hash({path.relative_to(root).as_posix(): file_hash(path) for path in files})


def _model_files(run: Run) -> tuple[str, ...]:
    return (run.all_settings or run.settings).run.model_files


def model_file_hashes(run: Run) -> dict[str, str]:
    paths = {file: run.store.data / file for file in _model_files(run)}
    return {file: file_hash(path) for file, path in paths.items() if path.is_file()}


def source_version(run: Run) -> str:
    """Of all the code in play."""
    imported = [file_hash(path) for file in _model_files(run) for path in imported_by(Path(file))]
    return json_hash([_package_hash(), list(model_file_hashes(run).values()), imported])[:SHORT]


def _path(store: Store, asset: str) -> Path:
    return store.work / "lineage" / f"{asset}.json"


def last_build(store: Store, asset: str) -> Build | None:
    try:
        build: Build = read_json(_path(store, asset))
    except (FileNotFoundError, ValueError):
        return None
    return build


def save_build(store: Store, build: Build) -> None:
    write_json(_path(store, build["asset"]), build)


def versions(store: Store, assets: Iterable[str]) -> dict[str, str | None]:
    return {asset: (last_build(store, asset) or {}).get("data_version") for asset in assets}


def is_built(store: Store, asset: str) -> bool:
    return versions(store, [asset])[asset] is not None


def settings_version(run: Run, group: str) -> str:
    return json_hash(group_values(run.settings, group))[:SHORT]


def _recorded(store: Store, tables: Iterable[Table]) -> list[str]:
    names = {table.name for table in tables}
    return (
        [sha256 for name, sha256 in store.journal.files().items() if name.partition("/")[0] in names]
        if names
        else []
    )


def fingerprint(run: Run, step: Step) -> str:
    """If it is the same, so would be the step's output."""
    dated = AS_OF.name in step.readable and AS_OF not in step.tables and run.store.files(AS_OF)
    return json_hash(
        [
            _package_hash() if step.built_in else source_version(run),
            *(step.name, library_versions(), run.simulated, dated and run.as_of),
            *(versions(run.store, step.upstream), _recorded(run.store, step.records)),
            *([settings_version(run, group) for group in step.settings], step.outside and step.outside(run)),
        ]
    )[:SHORT]


def result_cache(run: Run, step: Step) -> ResultCache:
    """For what our own code works out. A trial reads the official runs' too."""
    folders = [root / RESULTS / step.name for root in dict.fromkeys([run.store.work, run.store.data])]
    settings = [settings_version(run, group) for group in step.settings]
    return ResultCache(folders, json_hash([_package_hash(), library_versions(), settings]))


def cache_for(run: Run, is_custom: bool) -> ResultCache:
    """A user's model is another once its file changes."""
    return replace(run.cache, version=run.cache.version + source_version(run)) if is_custom else run.cache


def data_version(store: Store, step: Step) -> str:
    """Of the step's own output: its tables, files and fit, or the record that it exists to add to."""
    files = [store.published / name for name in step.publishes]
    files += [store.path(table, part) for table, part in product(step.tables, step.parts) if not table.record]
    fits = store.rows(FITS_IN_USE, step.name) if FITS_IN_USE in step.tables else []
    return json_hash(
        [
            [path.is_file() and file_hash(path) for path in files],
            [fit_path(store.work, step.name, fit["fit_id"]).exists() for fit in fits],
            [] if files else _recorded(store, step.tables),
        ]
    )[:SHORT]


def upstream(store: Store, assets: Iterable[str]) -> dict[str, Build]:
    """The builds of `assets` and of all behind them, inputs first."""
    builds: dict[str, Build] = {}

    def visit(asset: str) -> None:
        if asset not in builds and (build := last_build(store, asset)):
            for dep in build["inputs"]:
                visit(dep)
            builds[asset] = build

    for asset in assets:
        visit(asset)
    return builds


def require_fresh_inputs(run: Run, step: Step) -> None:
    """Nothing may mix tables from different evidence, days or settings."""
    advice = f'Materialize what is upstream too: select +key:"{step.name}"'
    if missing := [dep for dep in step.deps if not last_build(run.store, dep)]:
        raise InputError(f"{missing[0]} is not built yet. {advice}")
    # What a fetch brought is judged by its files, not by how the fetch went.
    builds = {
        asset: build
        for asset, build in upstream(run.store, step.deps).items()
        if not asset.startswith("fetch_")
    }
    settings = cache(lambda group: settings_version(run, group))
    for asset, build in builds.items():
        changed = [
            d for d, seen in build["inputs"].items() if d in builds and builds[d]["data_version"] != seen
        ]
        if build["data_version"] is None:
            raise InputError(f"{asset} did not finish, or failed a blocking check. {advice}")
        if any(settings(group) != version for group, version in build["settings"].items()):
            raise InputError(f"{asset} was built with other settings. {advice}")
        if changed:
            raise InputError(f"{asset} was built from an older {changed[0]}. {advice}")
    if "evidence" in builds and run.requested_as_of not in (None, run.as_of):
        raise InputError(f"the tables are as of {run.as_of}, not {run.requested_as_of}. {advice}")
