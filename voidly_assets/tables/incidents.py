"""What is blocked now, and what has just started."""

from voidly_assets.tables.declaration import COUNTRY, DAY, SEQUENCE, Column, Table
from voidly_assets.tables.evidence import AS_LISTED

DETECTED = "detected"
UNCONFIRMED, LIKELY, CONFIRMED, DISMISSED = "unconfirmed", "likely", "confirmed", "dismissed"
UNKNOWN = "unknown"

BLOCKING_LEVELS = Table(
    "blocking_levels",
    "How much is blocked in each country, as known on each day since it was first measured.",
    (
        COUNTRY,
        DAY,
        Column(
            "score",
            "DOUBLE",
            "Blocked share of sensitive topics, beyond false anomalies, from 0 to 1; null if unknown",
            nullable=True,
        ),
        Column("level", "VARCHAR", "`unknown`, `none`, `low`, `moderate`, `high` or `severe`"),
        Column("what", "VARCHAR", "The topics, sites and apps that are blocked, in words", nullable=True),
        Column("since", "DATE", "The earliest `since` of those", nullable=True),
    ),
    key=("country", "day"),
)

STANDING_BLOCKS = Table(
    "standing_blocks",
    "Each topic, site and app that counts as blocked in a country on a day.",
    (
        COUNTRY,
        DAY,
        Column("dimension", "VARCHAR", "`category`, `domain` or `test`, as in `series_day`"),
        Column("name", "VARCHAR", "Which one, such as `NEWS` or `telegram`"),
        Column("topic", "VARCHAR", "The same in words"),
        Column("share", "DOUBLE", "Share of its tests that are blocked, beyond false anomalies"),
        Column("since", "DATE", "First day of the run of days on which it has looked blocked"),
        Column("from_the_start", "BOOLEAN", "It was never measured as open, so the block may be older"),
    ),
    key=("country", "day", "dimension", "name"),
)

INCIDENT_ID = Column("incident_id", "VARCHAR", "What `voidly review` takes; kept when an anomaly is promoted")
START_DAY = Column("start_day", "DATE", "First day")
WHAT = Column("what", "VARCHAR", "What is blocked, in words: now if it is open, else over its whole course")
_EPISODE = (
    Column("origin", "VARCHAR", "`detected`, or the list's name"),
    COUNTRY,
    START_DAY,
    Column("end_day", "DATE", "Last day; for an open detected one, the last so far", nullable=True),
    Column("known_at", "DATE", "First day on which it could be known as what this table calls it"),
    Column("closed_at", "DATE", "First day on which a detected one was known over", nullable=True),
    Column("kind", "VARCHAR", "`blocking` or `blackout` if detected; else `shutdown` or `report`"),
    Column("evidence", "VARCHAR", "The figures and witnesses behind `what`", nullable=True),
    INCIDENT_ID,
    Column("grade", "VARCHAR", "`likely` or `confirmed`; for an anomaly, `unconfirmed` or `dismissed`"),
    WHAT,
    Column("noticed_at", "DATE", "First day on which a detected one showed as unusual", nullable=True),
    Column("reviewed_at", "DATE", "Day of the analyst's verdict that stands", nullable=True),
    Column("review_reason", "VARCHAR", "The analyst's reason", nullable=True),
)

INCIDENTS = Table(
    "incidents",
    "Likely and confirmed incidents found in the evidence, beside those of curated lists.",
    (*_EPISODE, *AS_LISTED),
    key=("incident_id",),
)

ANOMALIES = Table(
    "anomalies",
    "Unusual measurements with one weak witness, and whatever an analyst dismissed. They label nothing.",
    _EPISODE,
    key=("incident_id",),
)

RETRACTIONS = Table(
    "retractions",
    "Each spell for which something counted as an incident until an analyst dismissed it.",
    (*_EPISODE, Column("retracted_at", "DATE", "Day of the dismissal")),
    key=("incident_id", "known_at"),
)

INCIDENT_DAYS = Table(
    "incident_days",
    "Each day on which an incident or anomaly showed, as the detector saw it on that day.",
    (
        INCIDENT_ID,
        COUNTRY,
        DAY,
        Column("grade", "VARCHAR", "The detector's own by then: `unconfirmed`, `likely` or `confirmed`"),
        Column("what", "VARCHAR", "What showed on that day, in words"),
    ),
    key=("incident_id", "day"),
)

REVIEWS = Table(
    "reviews",
    "Every verdict of an analyst on an anomaly or incident. Rows are only ever added.",
    (
        SEQUENCE,
        INCIDENT_ID,
        Column("verdict", "VARCHAR", "`confirmed` or `dismissed`"),
        Column("reason", "VARCHAR", "The analyst's reason"),
        Column("known_at", "DATE", "The day that the folder had reached; it changes nothing before"),
        Column("recorded_at", "TIMESTAMP", "When it was given, by the clock, in UTC"),
        COUNTRY,
        Column("kind", "VARCHAR", "`blocking` or `blackout`"),
        START_DAY,
        Column("end_day", "DATE", "Last day, as the analyst saw it"),
        WHAT,
    ),
    key=("sequence",),
    record=True,
    known_at="known_at",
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
