"""Removing what a killed run left, and what nothing needs any more. Never records or raw files."""

import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from voidly_assets.files import PARTIAL
from voidly_assets.models.fits import fit_path
from voidly_assets.pipeline.lineage import RESULTS
from voidly_assets.pipeline.step import Step
from voidly_assets.store import Store
from voidly_assets.tables import all_tables
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.forecast import FITS_IN_USE

KEPT_DAYS = 30
KEPT_TRIALS = 12
KEPT_FITS = 3
"""Of each model, the one in use included."""


def sweep(store: Store) -> None:
    # A sensor may be recording an alert, which it does under this lock alone.
    with store.journal.locked():
        for folder in ("tables", "records", "published", "models", "lineage", "raw", "cache", "fetched"):
            for path in (store.work / folder).rglob(f".*{PARTIAL}"):
                path.unlink()


def drop_undeclared(store: Store, steps: Sequence[Step]) -> None:
    """The tables, lineage and cached results of models that are no longer declared."""
    parts, names = defaultdict[Table, set[str]](set), {step.name for step in steps}
    for step in steps:
        for table in step.tables:
            parts[table].update(step.parts)
    for table in (table for table in parts if not table.record):
        store.keep_only(table, parts[table])
    for path in store.work.glob("lineage/*"):
        if path.stem not in names:
            path.unlink()
    for path in store.work.glob(f"{RESULTS}/*"):
        if path.name not in names:
            shutil.rmtree(path)


def bundle_records(store: Store) -> None:
    for table in (table for table in all_tables() if table.record):
        store.bundles(table).update(store.files(table))


def prune(store: Store) -> None:
    """Fits that are not in use, and trials, once they are old or many."""
    rows = store.relation(FITS_IN_USE).project("model, fit_id").fetchall()
    in_use = {fit_path(store.work, model, fit_id) for model, fit_id in rows}
    for model in store.work.glob("models/*/"):
        for path in set(_surplus(list(model.iterdir()), KEPT_FITS)) - in_use:
            path.unlink()
    for note in _surplus(list(store.work.glob("trials/*/folder.json")), KEPT_TRIALS):
        shutil.rmtree(note.parent)


def _surplus(paths: list[Path], kept: int) -> list[Path]:
    newest = sorted(paths, key=lambda path: -path.stat().st_mtime)
    expired = time.time() - KEPT_DAYS * 86_400
    return [path for rank, path in enumerate(newest) if rank >= kept or path.stat().st_mtime < expired]
