"""Copies of a record's files, many to a bundle. A record gains a file a day, and each takes time to open."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from voidly_assets.database import connect
from voidly_assets.files import json_hash, replacing
from voidly_assets.journal import Journal

FILES_IN_A_BUNDLE = 32


@dataclass(frozen=True)
class Bundles:
    """Each is named after its files' sizes and times, so it never stands in for one that has changed."""

    folder: Path
    journal: Journal

    def instead_of(self, files: Sequence[Path]) -> list[Path]:
        """The same rows in fewer files."""
        bundled = {bundle: own for bundle, own in self._planned(files) if bundle.exists()}
        covered = {file.name for own in bundled.values() for file in own}
        return [*bundled, *(file for file in files if file.name not in covered)]

    def update(self, files: Sequence[Path]) -> None:
        planned = dict(self._planned(files))
        for stale in set(self.folder.glob("*.parquet")) - planned.keys():
            stale.unlink()
        for bundle, own in planned.items():
            if not bundle.exists():
                # A damaged file is reported by whatever reads it.
                with suppress(duckdb.Error), replacing(bundle) as partial:
                    rows = connect().read_parquet(
                        list(map(str, own)), hive_partitioning=False, union_by_name=True
                    )
                    rows.write_parquet(str(partial), compression="zstd")

    def _planned(self, files: Sequence[Path]) -> Iterator[tuple[Path, list[Path]]]:
        """In the journal's order, so that a new file leaves the earlier bundles as they are."""
        if len(files) < FILES_IN_A_BUNDLE:
            return
        present = {f"{self.folder.name}/{file.name}": file for file in files}
        recorded = [present[name] for name in self.journal.files() if name in present]
        for end in range(FILES_IN_A_BUNDLE, len(recorded) + 1, FILES_IN_A_BUNDLE):
            own = recorded[end - FILES_IN_A_BUNDLE : end]
            stamps = [(file.name, (stat := file.stat()).st_size, stat.st_mtime_ns) for file in own]
            yield self.folder / f"{json_hash(stamps)[:32]}.parquet", own
