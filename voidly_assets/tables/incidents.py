"""The incidents table."""

from voidly_assets.tables.declaration import COUNTRY, Column, Table

DETECTED = "detected"

INCIDENTS = Table(
    "incidents",
    "Incidents found in the evidence, beside those of curated lists.",
    (
        Column("origin", "VARCHAR", "`detected`, or the list's name"),
        COUNTRY,
        Column("start_day", "DATE", "First day"),
        Column("end_day", "DATE", "Last day; for an open detected incident, the last so far", nullable=True),
        Column("known_at", "DATE", "First day on which it could be known"),
        Column("closed_at", "DATE", "First day on which a detected incident was known over", nullable=True),
        Column("kind", "VARCHAR", "`blocking` or `blackout` if detected; else `shutdown` or `report`"),
        Column("evidence", "VARCHAR", "What shows it, as of `known_at`", nullable=True),
    ),
)
