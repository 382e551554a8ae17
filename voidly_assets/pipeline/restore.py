"""The record of which raw files were on offer, and putting those files back from `raw/`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.evidence.inbox import FETCHED, RawFile
from voidly_assets.files import plain, replacing
from voidly_assets.folder import is_simulated, open_folder, save_folder
from voidly_assets.gate.ledger import Entry, raw_files_at
from voidly_assets.pipeline.step import log
from voidly_assets.raw_archive import copy_out, damaged_raw_files, retire
from voidly_assets.store import Store
from voidly_assets.tables.evidence import RAW_FILES
from voidly_assets.tables.runs import RAW_FILE_CHANGES

EPOCH = datetime.fromtimestamp(0, UTC)


def record_raw_files(store: Store, folder: str, files: Sequence[RawFile]) -> None:
    """Only what has changed, so that a list of thousands is not stored again each day.

    What has left the inbox is compressed.
    """
    with store.journal.locked():
        on_offer = raw_files_at(store)
        before = {file["path"]: file for file in on_offer if file["folder"] == folder}
        elsewhere = [file for file in on_offer if file["folder"] != folder]
        now = {file.path: plain(vars(file)) for file in files}
        changes = [file | {"removed": False} for path, file in now.items() if before.get(path) != file]
        changes += [file | {"removed": True} for path, file in before.items() if path not in now]
        if changes:
            rows = pd.DataFrame(changes).assign(sequence=store.next_number(RAW_FILE_CHANGES))
            store.record("", [(RAW_FILE_CHANGES, None, rows)])
    needed = {file["sha256"] for file in (*now.values(), *elsewhere)}
    if not store.is_trial and (gone := [file for file in before.values() if file["sha256"] not in needed]):
        history = store.relation(RAW_FILE_CHANGES).aggregate("path, list(sha256 ORDER BY sequence DESC)")
        versions = dict(history.fetchall())
        for file in gone:
            retire(store, file["sha256"], versions[file["path"]])


def put_back(store: Store, files: Iterable[Entry], data: Path) -> None:
    """Into `inbox/` and `fetched/` of `data`, with the times that decide which file is the newer."""
    for file in files:
        target = (
            data / file["path"] if file["path"].startswith(f"{FETCHED}/") else data / "inbox" / file["path"]
        )
        saved = datetime.fromisoformat(file["saved_at"]).replace(tzinfo=UTC) - EPOCH
        if not target.exists():
            with replacing(target) as partial:
                copy_out(store, file["sha256"], partial)
                os.utime(partial, ns=(saved // timedelta(microseconds=1) * 1000,) * 2)


def restore_inbox(store: Store) -> None:
    """For a folder that was restored from `raw/` and `records/` alone. One that has tables has lost nothing
    but its inbox, which a run then says."""
    folder = open_folder(store.data)
    is_away = folder.inbox is not None and Path(folder.inbox).is_dir()
    if store.files(RAW_FILES) or not (files := raw_files_at(store)):
        return
    if is_away or (any(store.data.glob("inbox/*/*")) and not (store.data / ".restoring").exists()):
        files = [file for file in files if file["path"].startswith(f"{FETCHED}/")]
    if problems := damaged_raw_files(store, {file["sha256"]: file["path"] for file in files}):
        raise InputError(f"the inbox cannot be restored: {'; '.join(problems)}")
    if files:
        log.info("Restoring %d files from raw/", len(files))
    (store.data / ".restoring").touch()
    put_back(store, files, store.data)
    folder = folder if is_away else replace(folder, inbox=None)
    save_folder(store.data, replace(folder, simulated=is_simulated(folder.inbox_of(store.data))))
    (store.data / ".restoring").unlink()
