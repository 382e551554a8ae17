"""The state of the live sources."""

from voidly_assets.tables.declaration import Column, Table

SOURCE_STATUS = Table(
    "source_status",
    "How far each live source is fetched. Empty in a data folder that never fetched.",
    (
        Column("source", "VARCHAR", "`ooni`, `censored_planet`, `ioda`, `caida` or `wikidata`"),
        Column("state", "VARCHAR", "`complete`, `paused` by its quota, `interrupted` or `failed`"),
        Column("last_attempt", "TIMESTAMP", "When it was last tried, in UTC"),
        Column(
            "newest_day",
            "DATE",
            "Newest day fetched; for CAIDA and Wikidata, the day of fetching",
            nullable=True,
        ),
        Column(
            "age_days", "INTEGER", "Days from then to today, or to the as-of day asked for", nullable=True
        ),
        Column("remaining", "INTEGER", "Days still to fetch, summed over its series and countries"),
        Column("detail", "VARCHAR", "Why it paused, or its first failure"),
    ),
    key=("source",),
)
