"""What official runs have read, and how far they have come. With `raw/`, it is enough to rebuild a folder."""

from voidly_assets.tables.declaration import SEQUENCE, Column, Table
from voidly_assets.tables.evidence import RAW_FILES

RAW_FILE_CHANGES = Table(
    "raw_file_changes",
    "Each file that entered, changed in or left the inbox. A decision names its files by a `sequence` here.",
    (SEQUENCE, *RAW_FILES.columns, Column("removed", "BOOLEAN", "It is no longer offered")),
    key=("sequence", "path"),
    record=True,
)

OFFICIAL_DAYS = Table(
    "official_days",
    "Each day that an official run has moved the folder to. A run for an earlier day is a trial.",
    (
        Column("as_of", "DATE", "The day reached"),
        Column("source", "VARCHAR", "The watched source, if it had measurements", nullable=True),
        Column("measured", "BOOLEAN", "Whether any source had"),
    ),
    key=("as_of",),
    record=True,
)
