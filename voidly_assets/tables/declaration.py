"""What a table declaration holds. One declaration drives storage, schema checks and column docs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

IN_ADVANCE = "in advance"

SqlType = Literal["VARCHAR", "BOOLEAN", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DATE", "TIMESTAMP"]


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    doc: str
    nullable: bool = False
    known_at: str | None = None
    """The column that says when this one was known, if that can be later than its row."""


@dataclass(frozen=True)
class Table:
    name: str
    doc: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    """Columns that identify a row."""
    wide: bool = False
    """Any further columns are kept, as features."""
    record: bool = False
    """History that no later run can rebuild, so it is only ever added to."""
    categories: tuple[str, ...] = ()
    """Text columns that are read as categories, since a few values fill millions of rows."""
    known_at: str | None = None
    """The column that says when a row was known, or `IN_ADVANCE`. The leakage audit cuts by it."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def conform(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows` as they would be read back: the declared columns, with text and days in their types."""
        types = {"VARCHAR": "str", "DATE": "datetime64[us]", "TIMESTAMP": "datetime64[us]"}
        declared = {column.name: types[column.type] for column in self.columns if column.type in types}
        return rows.reindex(columns=self.names).astype(declared).reset_index(drop=True)

    def as_known_on(self, day: pd.Timestamp, rows: pd.DataFrame) -> pd.DataFrame:
        if self.known_at is None:
            raise Undated(f"{self.name} does not say when its rows were known")
        if self.known_at == IN_ADVANCE:
            return rows
        midnight = day + timedelta(days=1)
        rows = rows[rows[self.known_at] < midnight]
        later = (column for column in self.columns if column.known_at)
        return rows.assign(**{c.name: rows[c.name].where(rows[c.known_at] < midnight) for c in later})


class Undated(Exception):
    """A table cannot be cut at a day, so whatever reads it cannot be audited."""


COUNTRY = Column("country", "VARCHAR", "ISO 3166 alpha-2 code; `NA` is Namibia")
DAY = Column("day", "DATE", "UTC day")
MEASURED = Column("measured", "BIGINT", "Measurements that gave a result")
BLOCKED = Column("blocked", "BIGINT", "Those that looked blocked")
SEQUENCE = Column("sequence", "INTEGER", "Order of recording, from 1")
