"""Raw files that have left the inbox, compressed. An export is kept as its difference from an earlier one.

`raw/ab/<hash>.zst` is plain Zstandard. One that is a difference starts with a skippable frame that names its
base, which is never a difference itself.
"""

import hashlib
import io
import shutil
from collections.abc import Sequence
from pathlib import Path

import pyzstd

from voidly_assets.files import file_hash, replacing
from voidly_assets.store import Store

NAMES_A_BASE = bytes.fromhex("502a4d18") + (64).to_bytes(4, "little")
WINDOW_LOG = 27
"""128 MB: what any Zstandard reads by default. Both a base and its difference must fit."""
OPTIONS: dict[int, int] = {
    pyzstd.CParameter.compressionLevel: 9,
    pyzstd.CParameter.windowLog: WINDOW_LOG,
    pyzstd.CParameter.enableLongDistanceMatching: 1,
}


def _archive(store: Store, sha256: str) -> Path:
    return store.raw_file(sha256).with_suffix(".zst")


def kept_as(store: Store, sha256: str) -> Path:
    plain, archive = store.raw_file(sha256), _archive(store, sha256)
    return archive if archive.exists() and not plain.exists() else plain


def _base_of(archive: Path) -> str | None:
    with archive.open("rb") as file:
        return file.read(64).decode() if file.read(len(NAMES_A_BASE)) == NAMES_A_BASE else None


def _prefix(store: Store, base: str) -> tuple[pyzstd.ZstdDict, int]:
    return pyzstd.ZstdDict(pyzstd.decompress(_archive(store, base).read_bytes()), is_raw=True).as_prefix


def _open(store: Store, kept: Path) -> io.BufferedIOBase:
    if not kept.suffix:
        return kept.open("rb")
    base = _base_of(kept)
    return pyzstd.ZstdFile(kept, zstd_dict=_prefix(store, base) if base else None)


def copy_out(store: Store, sha256: str, target: Path) -> None:
    with _open(store, kept_as(store, sha256)) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)


def _holds(store: Store, kept: Path, sha256: str) -> bool:
    try:
        with _open(store, kept) as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except (FileNotFoundError, EOFError, ValueError, pyzstd.ZstdError):
        return False


def damaged_raw_files(store: Store, paths: dict[str, str]) -> list[str]:
    """`paths` has each file's name in the inbox, by its hash."""
    return [
        f"{path}, kept as {kept}, {'has been altered' if kept.exists() else 'is missing'}"
        for sha256, path in paths.items()
        if not _holds(store, kept := kept_as(store, sha256), sha256)
    ]


def _difference(store: Store, plain: Path, earlier: Sequence[str]) -> bytes | None:
    """From the newest base, until its differences would together outweigh a new base."""
    archives = [archive for sha256 in earlier if (archive := _archive(store, sha256)).exists()]
    for differences, archive in enumerate(archives, 1):
        if _base_of(archive):
            continue
        if 2 * plain.stat().st_size > 2**WINDOW_LOG or not _holds(store, archive, archive.stem):
            return None
        packed = pyzstd.compress(plain.read_bytes(), OPTIONS, _prefix(store, archive.stem))
        is_worth_it = len(packed) * (differences + 1) < archive.stat().st_size
        return NAMES_A_BASE + archive.stem.encode() + packed if is_worth_it else None
    return None


def retire(store: Store, sha256: str, earlier: Sequence[str]) -> None:
    """`earlier` has the file's former versions, newest first. The plain copy goes only if this reads back."""
    plain, archive = store.raw_file(sha256), _archive(store, sha256)
    if not plain.exists() or file_hash(plain) != sha256:
        return
    if not archive.exists():
        with replacing(archive) as partial:
            if difference := _difference(store, plain, earlier):
                partial.write_bytes(difference)
            else:
                with (
                    plain.open("rb") as source,
                    pyzstd.ZstdFile(partial, "w", level_or_option=OPTIONS) as packed,
                ):
                    shutil.copyfileobj(source, packed)
    if _holds(store, archive, sha256):
        plain.unlink()
