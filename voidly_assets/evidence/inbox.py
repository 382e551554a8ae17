"""Finding the files on offer, and keeping each unchanged under its hash."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from voidly_assets.evidence.containers import check_size
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.files import PARTIAL, file_hash, replacing
from voidly_assets.settings.evidence import EvidenceSettings
from voidly_assets.store import Store

FOLDERS = ("ooni", "censored_planet", "ioda", "evidence", "incidents", "elections", "caida")
FETCHED = "fetched"
EPOCH = datetime(1970, 1, 1)
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_UNFINISHED = (PARTIAL, ".part", ".crdownload", ".tmp", "~", ":zone.identifier")


@dataclass(frozen=True)
class RawFile:
    folder: str
    path: str
    sha256: str
    size: int
    saved_at: datetime


def offered(inbox: Path, data: Path, folder: str) -> dict[str, Path]:
    """One folder's files by their recorded path."""
    return dict(sorted([*_walk(inbox, folder), *_walk(data, f"{FETCHED}/{folder}")]))


def misplaced(inbox: Path) -> list[str]:
    tops = sorted(os.listdir(inbox)) if inbox.is_dir() else []
    others = [top for top in tops if top not in FOLDERS and not _stray(top)]
    found = (dict(_walk(inbox, top)) if (inbox / top).is_dir() else [_printable(top)] for top in others)
    return [path for paths in found for path in paths]


def _walk(root: Path, top: str) -> Iterator[tuple[str, Path]]:
    seen = set()
    for folder, folders, names in os.walk(root / top, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # A link back to a folder above it.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _stray(name))
        within = Path(folder).relative_to(root).as_posix()
        for name in sorted(names):
            if not _stray(name):
                yield _printable(f"{within}/{name}"), Path(folder, name)


def _printable(path: str) -> str:
    """A file's name need not be UTF-8, but the tables that record it must be."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _stray(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower().endswith(_UNFINISHED) or name.lower() in _LITTER


def keep(
    store: Store, folder: str, path: str, file: Path, hashes: dict[str, str], settings: EvidenceSettings
) -> tuple[str, RawFile]:
    """Copy a file into the raw store, unless `hashes` has its fingerprint, which is returned too."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        raise Unreadable("cannot be opened: it is a broken link, not a regular file, or lacks permission")
    status = file.stat()
    check_size(status.st_size, settings, "max_file_mb")
    fingerprint = _fingerprint(path, status)
    sha256 = hashes.get(fingerprint) or file_hash(file)
    copy = store.raw_file(sha256)
    is_whole = copy.exists() and copy.stat().st_size == status.st_size
    if not is_whole or (fingerprint not in hashes and file_hash(copy) != sha256):
        with replacing(copy) as partial:
            shutil.copyfile(file, partial)
            if _fingerprint(path, file.stat()) != fingerprint:
                raise Unreadable("it changed while it was being read: the next run will take it")
    saved_at = EPOCH + timedelta(microseconds=status.st_mtime_ns // 1000)
    return fingerprint, RawFile(folder, path, sha256, status.st_size, saved_at)


def _fingerprint(path: str, status: os.stat_result) -> str:
    # The change time catches a replacement that kept the size and the modification time.
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
