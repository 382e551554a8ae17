"""Watched countries, features and what is fitted for them."""

from voidly_assets.tables.declaration import COUNTRY, DAY, Column, Table

HOUR = Column("hour", "INTEGER", "UTC hour at whose end the row stands; 23 for daily rows")
FITTED_AT = Column("fitted_at", "DATE", "Fitted from evidence up to this day, and used for that month")

WATCHED_COUNTRIES = Table(
    "watched_countries",
    "The countries that are forecast.",
    (COUNTRY, Column("share_of_days", "DOUBLE", "Share of days on which it was well measured")),
    key=("country",),
)
FEATURES = Table(
    "features",
    "Model inputs, a column each. A row uses nothing later than its day.",
    (Column("feature_set", "VARCHAR", "Which set; the other sets' columns are null"), DAY, HOUR, COUNTRY),
    key=("feature_set", "day", "hour", "country"),
    wide=True,
)
LEAD_LAG_PAIRS = Table(
    "lead_lag_pairs",
    "For each country, up to three others whose daily rate changes have come before its own.",
    (
        FITTED_AT,
        COUNTRY,
        Column("leader", "VARCHAR", "The country that moves first"),
        Column("lag", "INTEGER", "By how many days"),
        Column("correlation", "DOUBLE", "At that lag, over the past year"),
    ),
    key=("fitted_at", "country", "leader"),
)
CONTAGION_CHAIN = Table(
    "contagion_chain",
    "How often an incident in one country has been followed by one in another.",
    (
        FITTED_AT,
        Column("trigger", "VARCHAR", "The country whose incident comes first"),
        COUNTRY,
        Column("triggers", "INTEGER", "Incidents seen in the trigger country"),
        Column("p3", "DOUBLE", "Shrunken share followed within 3 days"),
        Column("p7", "DOUBLE", "Shrunken share followed within 7 days"),
    ),
    key=("fitted_at", "trigger", "country"),
)
SIMILAR_COUNTRIES = Table(
    "similar_countries",
    "Countries whose daily rates have moved together.",
    (
        FITTED_AT,
        COUNTRY,
        Column("neighbour", "VARCHAR", "The other country"),
        Column("correlation", "DOUBLE", "Of daily rates, over the past year"),
        Column("closest", "BOOLEAN", "Among the country's five most alike"),
        Column("same_region", "BOOLEAN", "In the same region"),
    ),
    key=("fitted_at", "country", "neighbour"),
)
