"""What a source declares. Its assets, settings, credit and leakage audit all follow from that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd
from duckdb import DuckDBPyRelation

from voidly_assets.evidence.readers import Reader
from voidly_assets.live.credits import CREDITS, Credit
from voidly_assets.live.series import Fetcher
from voidly_assets.settings import Settings
from voidly_assets.tables.declaration import Table


@dataclass(frozen=True)
class Loader:
    """An asset that turns a reader's rows into tables. Sources that share one have their rows pooled."""

    tables: tuple[Table, ...]
    """The first names the asset."""
    build: Callable[[DuckDBPyRelation, date, Settings], Sequence[DuckDBPyRelation | pd.DataFrame]]
    """Each table as known on the as-of day. A row's `edition` is higher for a newer file."""
    doc: str = ""
    settings: tuple[str, ...] = ()
    """The groups that it reads, besides `evidence`."""
    hindsight: bool = False
    """It keeps what was published after the as-of day, so no feature or label may read it."""

    def __post_init__(self) -> None:
        if undated := [table.name for table in self.tables if not table.known_at]:
            raise ValueError(f"{undated[0]} must declare known_at: the leakage audit cuts it by that column")

    @property
    def name(self) -> str:
        return self.tables[0].name


@dataclass(frozen=True)
class Source:
    doc: str
    """What its folder holds."""
    reader: Reader | None
    """None where a later stage reads the raw files itself."""
    loaders: tuple[Loader, ...] = ()
    fetchers: tuple[Fetcher, ...] = ()
    """Those that save files into its folder."""
    credits: tuple[Credit, ...] = ()
    """Due for any file in its folder. Where a folder takes anyone's files, their names say whom to credit."""


def credits_of(source: str) -> tuple[Credit, ...]:
    return tuple(credit for credit in CREDITS if credit.source == source)
