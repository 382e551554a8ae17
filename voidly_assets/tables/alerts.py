"""Alerts, what they have already covered, and who has had them."""

from voidly_assets.tables.declaration import SEQUENCE, Column, Table

INCIDENT, WATCHLIST_ENTRY, CHAMPION = "incident", "watchlist", "champion"
STALE, FAILURE = "stale_evidence", "failed_run"

_KIND = Column("kind", "VARCHAR", "`incident`, `watchlist`, `champion`, `stale_evidence` or `failed_run`")
_COUNTRY = Column("country", "VARCHAR", "The country that it is about", nullable=True)

ALERTS = Table(
    "alerts",
    "Every alert raised. Rows are only ever added.",
    (
        SEQUENCE,
        _KIND,
        _COUNTRY,
        Column("title", "VARCHAR", "One line; it starts with `[Simulated]` if the data is"),
        Column("body", "VARCHAR", "Plain text"),
        Column("cause", "VARCHAR", "Why a run failed; sent, but kept out of the feed", nullable=True),
        Column("simulated", "BOOLEAN", "Raised on simulated data"),
        Column("raised_at", "TIMESTAMP", "By the clock, in UTC"),
    ),
    key=("sequence",),
    record=True,
)

ALERT_SIGHTINGS = Table(
    "alert_sightings",
    "What the alerts have seen, with or without raising one, so that nothing is news twice.",
    (
        _KIND,
        Column(
            "subject", "VARCHAR", "An incident's id, a country or a change's number; empty at the first look"
        ),
        _COUNTRY,
        Column("variety", "VARCHAR", "An incident's `kind`", nullable=True),
        Column("first_day", "DATE", "First day that it covered"),
        Column("last_day", "DATE", "Last day that it covered"),
    ),
    record=True,
)

ALERT_DELIVERIES = Table(
    "alert_deliveries",
    "How far each address has come through `alerts`. Its first row says where it joined.",
    (
        Column("endpoint", "VARCHAR", "A one-way hash of the address"),
        Column("sequence", "INTEGER", "It is owed no alert up to this one"),
    ),
    key=("endpoint", "sequence"),
    record=True,
)
