"""What a table declaration holds. One declaration drives storage, schema checks and column docs."""

from dataclasses import dataclass
from typing import Literal

SqlType = Literal["VARCHAR", "BOOLEAN", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DATE", "TIMESTAMP"]


@dataclass(frozen=True)
class Column:
    name: str
    type: SqlType
    doc: str
    nullable: bool = False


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

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


COUNTRY = Column("country", "VARCHAR", "ISO 3166 alpha-2 code; `NA` is Namibia")
DAY = Column("day", "DATE", "UTC day")
MEASURED = Column("measured", "BIGINT", "Measurements that gave a result")
BLOCKED = Column("blocked", "BIGINT", "Those that looked blocked")
