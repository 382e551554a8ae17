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
DETECTOR_SCORE = Table(
    "detector_score",
    "How far detected incidents and each shutdown list agree on when something started.",
    (
        Column("origin", "VARCHAR", "The list's name"),
        Column("measure", "VARCHAR", "`recall` counts listed starts; `precision` counts detected ones"),
        Column("countries", "BIGINT", "Countries with such a start"),
        Column("starts", "BIGINT", "Starts on days with evidence, in years that the list covers"),
        Column("matched", "BIGINT", "Those close to a start of the other kind in the same country"),
        Column("matched_by_chance", "DOUBLE", "The number expected if each fell on a random such day"),
        Column("share", "DOUBLE", "`matched` over `starts`; null without starts", nullable=True),
        Column("share_by_chance", "DOUBLE", "`matched_by_chance` over `starts`", nullable=True),
    ),
    key=("origin", "measure"),
)
