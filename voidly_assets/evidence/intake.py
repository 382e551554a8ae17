"""Taking in a folder: keep each file, read those not read before, and cache their rows."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from voidly_assets.database import connect
from voidly_assets.errors import InputError
from voidly_assets.evidence.counts import COUNTS
from voidly_assets.evidence.inbox import RawFile, keep, offered
from voidly_assets.evidence.overlaps import CONFLICTS, REPLACED, overruled
from voidly_assets.evidence.problems import Unreadable
from voidly_assets.evidence.readers import VERSION, Reader, read_file
from voidly_assets.evidence.sql import literal
from voidly_assets.evidence.strays import STRAY, stray_days, without_strays
from voidly_assets.files import file_hash, read_json, replacing, write_json
from voidly_assets.process import release_unused
from voidly_assets.settings.evidence import EvidenceSettings
from voidly_assets.store import Store
from voidly_assets.tables.evidence import RAW_FILES

log = logging.getLogger("voidly")
Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(4, os.cpu_count() or 1)  # Each holds one file's rows in memory.
_READ_WITH = {"date_order", "decimal_mark", "columns", "max_unpacked_mb", "max_document_mb"}
_PARQUET = {"row_group_size": 250_000, "write_batch_size": 16_384, "store_schema": False}


@dataclass(frozen=True)
class Rejection:
    path: str
    line: int | None
    reason: str


@dataclass(frozen=True)
class Intake:
    files: list[RawFile]
    rejections: list[Rejection]
    rows: int
    newly_read: int


class Cache:
    """One folder's rows, a Parquet file for each raw file. What is missing or cut short is read again."""

    def __init__(self, store: Store, settings: EvidenceSettings, folder: str) -> None:
        self.store, self.settings, self.folder = store, settings, folder
        self.place = store.data / "cache" / folder
        self._index = self.place / "index.json"
        self._saved: dict[str, Any] = {"hashes": {}, "results": {}}
        with suppress(FileNotFoundError, ValueError):
            self._saved = read_json(self._index)
        self.hashes: dict[str, str] = dict(self._saved["hashes"])
        self._results: dict[str, dict[str, Any]] = dict(self._saved["results"])
        self._context = f"{VERSION} {settings.model_dump_json(include=_READ_WITH)}"

    def rows_file(self, file: RawFile) -> Path:
        return self.place / f"{self._key(file)}.parquet"

    def result(self, file: RawFile) -> dict[str, Any]:
        return self._results.get(self._key(file), {"rows": 0, "problems": []})

    def fill(self, files: Iterable[RawFile], reader: Reader) -> int:
        """Read the files that are not cached, and say how many there were."""
        unread = [file for file in files if not self._holds(file)]
        if len(unread) >= 100:
            log.info("Reading %d files in %s/", len(unread), self.folder)
        _in_parallel(partial(self._read, reader), unread)
        release_unused()
        return len(unread)

    def save(self, files: Iterable[RawFile]) -> None:
        """Record the index, and delete whatever `files` do not need."""
        keys = {self._key(file) for file in files}
        index = {"hashes": self.hashes, "results": {k: r for k, r in self._results.items() if k in keys}}
        if index != self._saved:
            write_json(self._index, index)
        for path in self.place.glob("*.parquet"):
            if path.stem not in keys:
                path.unlink(missing_ok=True)

    def _key(self, file: RawFile) -> str:
        return hashlib.sha256(f"{self._context} {file.sha256} {file.path}".encode()).hexdigest()[:32]

    def _holds(self, file: RawFile) -> bool:
        result = self._results.get(self._key(file))
        return result is not None and result.get("bytes") == self._size(file)

    def _size(self, file: RawFile) -> int:
        return self.rows_file(file).stat().st_size if self.rows_file(file).exists() else 0

    def _read(self, reader: Reader, file: RawFile) -> None:
        content = self.store.raw_file(file.sha256)
        if not content.exists() or file_hash(content) != file.sha256:
            self._index.unlink(missing_ok=True)  # So that the next intake looks at every copy again.
            raise InputError(
                f"the kept copy of {file.path} is gone or altered: materialize raw_{self.folder} again"
            )
        rows, problems = read_file(reader, content, file.path, self.settings)
        if len(rows):
            with replacing(self.rows_file(file)) as unfinished:
                pq.write_table(rows, unfinished, **_PARQUET)
        self._results[self._key(file)] = {
            "rows": len(rows),
            "bytes": self._size(file),
            "problems": [asdict(p) for p in problems],
        }


def take_in(
    store: Store, settings: EvidenceSettings, inbox: Path, folder: str, reader: Reader | None
) -> Intake:
    cache = Cache(store, settings, folder)

    def kept(offer: tuple[str, Path]) -> tuple[str, RawFile] | Rejection:
        try:
            return keep(store, folder, *offer, cache.hashes, settings)
        except Unreadable as problem:
            return Rejection(offer[0], problem.line, problem.reason)

    outcomes = _in_parallel(kept, list(offered(inbox, store.data, folder).items()))
    rejections = [outcome for outcome in outcomes if isinstance(outcome, Rejection)]
    by_fingerprint = dict(outcome for outcome in outcomes if not isinstance(outcome, Rejection))
    cache.hashes = {fingerprint: file.sha256 for fingerprint, file in by_fingerprint.items()}
    files = list(by_fingerprint.values())
    newly_read = cache.fill(files, reader) if reader else 0
    cache.save(files)
    rejections += [Rejection(f.path, **problem) for f in files for problem in cache.result(f)["problems"]]
    if reader and reader.schema is COUNTS:
        rejections += _conflicts([(cache, file) for file in files if cache.result(file)["rows"]])
    rejections.sort(key=lambda rejection: rejection.path)
    return Intake(files, rejections, sum(cache.result(file)["rows"] for file in files), newly_read)


def _conflicts(found: Sequence[tuple[Cache, RawFile]]) -> list[Rejection]:
    """Rows that can be read, but that the folder's other rows show to be wrong."""
    if not found:
        return []
    counts = _with_editions(connect(), found)
    lost = stray_days(counts).project("edition, country, day, 'stray' AS verdict")
    if (fallen := overruled(counts)) is not None:
        lost = lost.union(fallen.filter(f"verdict != '{REPLACED}'").project("edition, country, day, verdict"))
    summaries = lost.aggregate("edition, verdict, count(DISTINCT (country, day)), min(country || ' ' || day)")
    files, reasons = sorted((file for _, file in found), key=_age), CONFLICTS | {"stray": STRAY}
    return [
        Rejection(files[edition].path, None, f"rows dropped for {_and_more(first, days)}: {reasons[verdict]}")
        for edition, verdict, days, first in sorted(summaries.fetchall())
    ]


def _and_more(first: str, country_days: int) -> str:
    return f"{first} and {country_days - 1:,} more" if country_days > 1 else first


def raw_files(store: Store, folder: str | None = None) -> list[RawFile]:
    return [RawFile(**row) for row in store.rows(RAW_FILES, folder)]


def cached_rows(
    store: Store, settings: EvidenceSettings, readers: Mapping[str, Reader]
) -> duckdb.DuckDBPyRelation:
    """The rows of these readers' folders, each with its file's `edition`: higher is newer."""
    found, schema = [], next(iter(readers.values())).schema
    for folder, reader in readers.items():
        cache, files = Cache(store, settings, folder), raw_files(store, folder)
        cache.fill(files, reader)
        found += [(cache, file) for file in files if cache.result(file)["rows"]]
    # One thread keeps the rows in the same order on every run, for less time and memory than sorting them.
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET enable_progress_bar = false")
    if not found:
        empty: pa.Table = schema.empty_table()
        return connection.from_arrow(empty).project("*, 0 AS edition")
    rows = _with_editions(connection, found)
    return without_strays(rows) if schema is COUNTS else rows


def _age(file: RawFile) -> tuple[datetime, str]:
    return file.saved_at, file.path


def _with_editions(
    connection: duckdb.DuckDBPyConnection, found: Sequence[tuple[Cache, RawFile]]
) -> duckdb.DuckDBPyRelation:
    # Paths order the rows, so that the same files give the same bytes whenever they were saved.
    editions = {file: edition for edition, file in enumerate(sorted((file for _, file in found), key=_age))}
    paths = ", ".join(literal(cache.rows_file(file)) for cache, file in found)
    return connection.sql(
        f"""SELECT *, {[editions[file] for _, file in found]}[file_index::BIGINT + 1] AS edition
        FROM read_parquet([{paths}], hive_partitioning = false)"""
    )


def _in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with ThreadPoolExecutor(WORKERS) as pool:
        return list(pool.map(work, items))
