"""Results that a step keeps for its next run, each under a hash of all that it was made from."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from voidly_assets.files import json_hash, replacing


@dataclass(frozen=True)
class ResultCache:
    folders: Sequence[Path] = ()
    """Where to look. The first is written to; with none, nothing is kept."""
    version: str = ""
    """Of the code and the libraries."""
    used: set[str] = field(default_factory=set)

    def get(self, inputs: Callable[[], object], compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """`inputs` gives anything that JSON can hold, with a `digest` for each table."""
        if not self.folders:
            return compute().reset_index(drop=True)
        name = f"{json_hash([self.version, inputs()])[:32]}.parquet"
        self.used.add(name)
        for folder in self.folders:
            with suppress(OSError, ValueError):  # Missing or cut short.
                return pq.ParquetFile(folder / name).read().to_pandas()
        rows = compute().reset_index(drop=True)
        with replacing(self.folders[0] / name) as partial:
            rows.to_parquet(partial, compression="zstd")
        return rows

    def drop_unused(self) -> None:
        for path in self.folders[0].glob("*.parquet"):
            if path.name not in self.used:
                path.unlink()


NO_CACHE = ResultCache()


def row_hashes(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(rows, index=False))


def digest(rows: pd.DataFrame | np.ndarray) -> str:
    """Of a table, or of numbers such as some of its `row_hashes`. Their order counts."""
    hashes = row_hashes(rows) if isinstance(rows, pd.DataFrame) else rows
    return hashlib.sha256(hashes.tobytes()).hexdigest()
