"""Blocking by topic: the heat table's cells, and each country's timeline."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import date
from itertools import groupby

from markupsafe import Markup

from voidly_assets.database import connect
from voidly_assets.detection.topics import capitalized, topic
from voidly_assets.publish.folder import Document, grouped
from voidly_assets.publish.report.canvas import Canvas
from voidly_assets.publish.report.plots import month_ticks, ordinal
from voidly_assets.store import Store
from voidly_assets.tables.evidence import SERIES_DAY
from voidly_assets.tables.incidents import CONFIRMED, DETECTED, LIKELY, STANDING_BLOCKS

COLUMNS = {
    "NEWS": "News",
    "POLR": "Politics",
    "HUMR": "Human rights",
    "GRP": "Social media",
    "COMT": "Messaging",
    "MMED": "Media sharing",
    "ANON": "VPNs",
    "LGBT": "LGBTQ+",
    "REL": "Religion",
    "PORN": "Porn",
    "GMB": "Gambling",
}
SHADES = (0.1, 0.25, 0.5, 0.75)
"""The shares at which a cell turns darker."""
FEWEST_TESTS, FEWEST_IN_A_WEEK = 100, 30
WEEKS, ROW_HEIGHT = 52, 20


def shade(share: float) -> int:
    return bisect_right(SHADES, round(share, 2))


def cells(country: Document) -> list[Document]:
    """One for each of `COLUMNS`. A topic that was hardly tested is not known to be open."""
    shares = {b["name"]: b["share"] for b in country["blocks"] if b["dimension"] == "category"}
    tests = country["recent_tests_by_topic"]
    return [{"share": shares.get(name), "tested": tests.get(name, 0) >= FEWEST_TESTS} for name in COLUMNS]


def heated(countries: Sequence[Document]) -> list[Document]:
    """Those whose row would not be empty."""
    return [c for c in countries if any(block["name"] in COLUMNS for block in c["blocks"])]


def other_blocks(country: Document) -> list[str]:
    return [block["topic"] for block in country["blocks"] if block["name"] not in COLUMNS]


def weekly_topics(store: Store, as_of: str) -> dict[str, list[Document]]:
    """By country. Sites and apps come in only where they have counted as blocked: their tests break."""
    session = connect()
    for table in (SERIES_DAY, STANDING_BLOCKS):
        rows = store.relation(table, connection=session)
        session.register(table.name, rows.filter(f"day > DATE '{as_of}' - {7 * WEEKS}"))
    weeks = session.execute(
        """SELECT country, dimension, name, ($1 - (($1 - day) // 7 * 7 + 6)::INT)::VARCHAR AS week,
            sum(measured)::BIGINT, sum(blocked)::BIGINT
        FROM series_day
        WHERE dimension = 'category' AND name IN $2 OR (country, dimension, name) IN (
            SELECT (country, dimension, name) FROM standing_blocks WHERE dimension <> 'category')
        GROUP BY country, dimension, name, week ORDER BY country, list_position($2, name), name, week""",
        [date.fromisoformat(as_of), list(COLUMNS)],
    )
    return grouped(
        (
            {"country": country, "topic": COLUMNS.get(name) or capitalized(topic((dimension, name)))}
            | {"week_from": week, "tests": tests, "looked_blocked": blocked}
            for country, dimension, name, week, tests, blocked in weeks.fetchall()
        ),
        "country",
    )


def timeline(weeks: Sequence[Document], incidents: Sequence[Document], as_of: str) -> Markup:
    """A row for each topic, under one for incidents. Empty if no week has tests enough."""
    topics = grouped((week for week in weeks if week["tests"] >= FEWEST_IN_A_WEEK), "topic")
    if not topics:
        return Markup()
    first, last = ordinal(min(week["week_from"] for week in weeks)), ordinal(as_of) + 1
    rows = len(topics) + 1
    label = "Share of tests that looked blocked, by topic and week"
    canvas = Canvas(label, (first, last), (0, rows), rows * ROW_HEIGHT, "timeline")
    canvas.x_axis(month_ticks(first, last - 1))
    for row, name in enumerate(("Incidents", *topics)):
        canvas.text(first, rows - row - 0.5, name, "tick end", dx=-6, dy=4)
    for incident in incidents:
        start, end = ordinal(incident["start_day"]), ordinal(incident["end_day"] or incident["start_day"]) + 1
        if end > first and incident["grade"] in (LIKELY, CONFIRMED):
            kind, top = ("found", rows - 0.1) if incident["origin"] == DETECTED else ("listed", rows - 0.5)
            canvas.box((start, end), (top - 0.3, top), kind)
    for row, own in enumerate(topics.values(), 1):
        # Weeks that follow each other in one shade share a box, which keeps the page small.
        runs = groupby(
            enumerate(own),
            lambda w: (ordinal(w[1]["week_from"]) - 7 * w[0], shade(w[1]["looked_blocked"] / w[1]["tests"])),
        )
        for (_, step), run in runs:
            days = [ordinal(week["week_from"]) for _, week in run]
            canvas.box((days[0], days[-1] + 7), (rows - row - 0.92, rows - row - 0.08), f"shade{step}")
    return canvas.svg()
