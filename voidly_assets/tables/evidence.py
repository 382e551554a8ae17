"""Tables from raw files to country-days."""

from dataclasses import replace

from voidly_assets.tables.declaration import BLOCKED, COUNTRY, DAY, IN_ADVANCE, MEASURED, Column, Table

SOURCE = Column("source", "VARCHAR", "Who measured: `ooni`, `censored_planet`, …")
HOUR = Column("hour", "TIMESTAMP", "Start of the UTC hour")

RAW_FILES = Table(
    "raw_files",
    "Every file offered to the pipeline. Each is kept in `raw/`, under its hash.",
    (
        Column("folder", "VARCHAR", "Inbox folder, which decides the reader"),
        Column("path", "VARCHAR", "Path within the inbox"),
        Column("sha256", "VARCHAR", "Hash of the content"),
        Column("size", "BIGINT", "Bytes"),
        Column("saved_at", "TIMESTAMP", "When it was saved or fetched; newer counts replace older ones"),
    ),
    key=("path",),
)
REJECTED_FILES = Table(
    "rejected_files",
    "Files that were set aside whole, and rows that were dropped as unreadable or in conflict.",
    (
        Column("path", "VARCHAR", "Path within the inbox"),
        Column("line", "BIGINT", "Line at fault, where there is one", nullable=True),
        Column("reason", "VARCHAR", "The cause"),
    ),
)
AS_OF = Table(
    "as_of",
    "The day that these tables describe. Nothing later is in any of them.",
    (
        Column("as_of", "DATE", "Last day of evidence used"),
        Column(
            "today",
            "DATE",
            "The day up to which ages count: yesterday, unless one was asked for or simulated",
        ),
    ),
)
EVIDENCE = Table(
    "evidence",
    "Every count that no newer file replaces. Different slicings count the same measurements, "
    "so never add them together.",
    (
        SOURCE,
        COUNTRY,
        DAY,
        Column("hour", "INTEGER", "UTC hour, 0 to 23; null for a whole day", nullable=True),
        Column("test", "VARCHAR", "Test or protocol; null for all together", nullable=True),
        Column("category", "VARCHAR", "Site category; empty if it has none", nullable=True),
        Column("domain", "VARCHAR", "Domain tested; empty if there was none", nullable=True),
        Column("asn", "BIGINT", "Network measured from; 0 if unknown", nullable=True),
        Column("method", "VARCHAR", "Blocking method; empty if none was seen", nullable=True),
        Column("slicing", "INTEGER", "Stands for which of those are null; the lowest is the coarsest"),
        Column("filtered_by", "VARCHAR", "Columns on which the export was filtered, or empty"),
        MEASURED,
        BLOCKED,
        Column("inconclusive", "BIGINT", "Measured, but neither as expected nor blocked", nullable=True),
    ),
    known_at="day",
)
COUNTRY_DAY = Table(
    "country_day",
    "Counts per source, country and day. For OONI, web_connectivity. A missing day is unknown.",
    (
        SOURCE,
        COUNTRY,
        DAY,
        MEASURED,
        BLOCKED,
        Column(
            "rate",
            "DOUBLE",
            "Blocked share; null with too few measurements, or if `by_category` soon after true totals",
            nullable=True,
        ),
        Column(
            "by_category",
            "BOOLEAN",
            "Summed over OONI's categories, which count a measurement once for each list with its site",
        ),
    ),
    key=("source", "country", "day"),
    known_at="day",
)
SERIES_DAY = Table(
    "series_day",
    "The watched source's daily counts by test, site category, watched domain and blocking method.",
    (
        COUNTRY,
        DAY,
        Column("dimension", "VARCHAR", "`test`, `category`, `domain` or `method`"),
        Column("name", "VARCHAR", "Which one, such as `telegram`, `NEWS`, `twitter.com` or `dns`"),
        MEASURED,
        BLOCKED,
    ),
    key=("country", "day", "dimension", "name"),
    categories=("country", "dimension", "name"),
    known_at="day",
)
COUNTRY_HOUR = Table(
    "country_hour",
    "Hourly OONI counts.",
    (COUNTRY, HOUR, MEASURED, BLOCKED),
    key=("country", "hour"),
    known_at="hour",
)
IODA_SIGNALS = Table(
    "ioda_signals",
    "Hourly means of IODA's connectivity signals. A missing hour is unknown.",
    (
        COUNTRY,
        HOUR,
        Column("signal", "VARCHAR", "IODA data source, such as `bgp`"),
        Column("value", "DOUBLE", "Mean level"),
    ),
    key=("country", "hour", "signal"),
    known_at="hour",
)
IODA_EVENTS = Table(
    "ioda_events",
    "Outages that IODA reported, one for each signal that saw it.",
    (
        COUNTRY,
        Column("signal", "VARCHAR", "IODA data source, such as `bgp`"),
        Column("method", "VARCHAR", "IODA's detection method"),
        Column("start_time", "TIMESTAMP", "When it began"),
        Column(
            "end_time",
            "TIMESTAMP",
            "When it ended, or the last moment known if it was still open",
            known_at="end_time",
        ),
    ),
    key=("country", "signal", "method", "start_time"),
    known_at="start_time",
)
ASN_DAY = Table(
    "asn_day",
    "Daily counts per network, by domain where the evidence has domains. No measurement counts twice.",
    (
        SOURCE,
        COUNTRY,
        DAY,
        Column("asn", "BIGINT", "Autonomous system number"),
        Column("domain", "VARCHAR", "Domain tested", nullable=True),
        MEASURED,
        BLOCKED,
    ),
    known_at="day",
)
AS_LISTED = (
    Column("area", "VARCHAR", "Where, in the list's words", nullable=True),
    Column("extent", "VARCHAR", "The list's own, such as `Full network` or `Service-based`", nullable=True),
    Column("services", "VARCHAR", "The apps and sites that the list names, comma-separated", nullable=True),
    Column("cause", "VARCHAR", "The cause that the list gives", nullable=True),
    Column(
        "status",
        "VARCHAR",
        "The list's own, such as `Ongoing` or `Ended`",
        nullable=True,
        known_at="end_known_at",
    ),
)

CURATED_INCIDENTS = Table(
    "curated_incidents",
    "Incidents from curated lists, each once.",
    (
        Column("origin", "VARCHAR", "The list's name"),
        COUNTRY,
        Column("start_day", "DATE", "First day"),
        Column(
            "end_day", "DATE", "Last day, if known by the as-of day", nullable=True, known_at="end_known_at"
        ),
        Column("end_known_at", "DATE", "When that could be known", nullable=True, known_at="end_known_at"),
        Column("known_at", "DATE", "First day on which it could be known"),
        Column("kind", "VARCHAR", "`shutdown`, or `report` for an OONI finding"),
        Column("evidence", "VARCHAR", "The list's title, area or cause", nullable=True),
        *AS_LISTED,
    ),
    known_at="known_at",
)
CURATED_COVERAGE = Table(
    "curated_coverage",
    "The days that each shutdown list covers. On any other, no entry does not mean no shutdown.",
    (
        Column("origin", "VARCHAR", "The list's name"),
        DAY,
        Column("known_at", "DATE", "First day on which the list covered it"),
    ),
    key=("origin", "day"),
    known_at="known_at",
)
HINDSIGHT_INCIDENTS = replace(
    CURATED_INCIDENTS,
    name="hindsight_incidents",
    doc="Listed incidents that had started by the as-of day, with those published after it. "
    "For pages and for scoring the detector; never for a model.",
)
HINDSIGHT_COVERAGE = replace(
    CURATED_COVERAGE, name="hindsight_coverage", doc="The days that `hindsight_incidents` covers."
)
ELECTIONS = Table(
    "elections",
    "National election days, future ones included.",
    (COUNTRY, DAY),
    key=("country", "day"),
    known_at=IN_ADVANCE,
)
SIGNALS = Table(
    "signals",
    "Numeric series: your own, and Tor's users. A value that was revised has a row for each `known_at`.",
    (
        Column("name", "VARCHAR", "Its column's header, or `tor_relay_users` or `tor_bridge_users`"),
        COUNTRY,
        Column("day", "DATE", "The day that it describes, or the last day of its period"),
        Column("value", "DOUBLE", "As given"),
        Column("known_at", "DATE", "The day by whose end it was known"),
    ),
    key=("name", "country", "day", "known_at"),
    known_at="known_at",
)
