"""Where a shutdown may start."""

from voidly_assets.tables.declaration import COUNTRY, DAY, Column, Table

WATCHLIST = Table(
    "watchlist",
    "Every country's chance that a listed shutdown starts in the next 7 days, with reasons in words.",
    (
        COUNTRY,
        DAY,
        Column("rank", "INTEGER", "1 for the day's highest `p`; equal chances share a rank"),
        Column("p", "DOUBLE", "The chance"),
        Column("model", "VARCHAR", "The model or baseline that gave it"),
        Column("reasons", "VARCHAR", "What the list and the calendar showed on the day, parted by `; `"),
        Column("list_age_days", "INTEGER", "Days since the last one that a list covered", nullable=True),
    ),
    key=("country", "day"),
    known_at="day",
)
