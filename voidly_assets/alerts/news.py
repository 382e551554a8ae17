"""What is news, given what has been seen before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import pandas as pd

from voidly_assets.countries import country_name
from voidly_assets.settings.alerts import AlertSettings
from voidly_assets.tables.alerts import CHAMPION, INCIDENT, STALE, WATCHLIST_ENTRY
from voidly_assets.tables.incidents import DETECTED

MOVED = timedelta(days=7)
"""How far late evidence may move an incident that then comes back under another id."""
CAUSES = {
    "promotion": "It passed the gate.",
    "demotion": "The former champion fell behind the baseline, or can no longer forecast.",
    "withdrawal": "The day was decided again, with another result.",
    "rollback": "A person rolled the champion back.",
}


@dataclass(frozen=True)
class Alert:
    kind: str
    title: str
    body: str
    country: str | None = None
    cause: str | None = None


@dataclass(frozen=True)
class Sighting:
    kind: str
    subject: str
    country: str | None
    variety: str | None
    first_day: date
    last_day: date


News = Iterator[tuple[Sighting, Alert | None]]
"""All that can be seen now, each with an alert if it is new."""


def incident_news(
    incidents: pd.DataFrame, as_of: date, settings: AlertSettings, seen: Sequence[Sighting]
) -> News:
    """Only what was detected: a list tells of a shutdown months later, and hundreds at once."""
    detected = incidents[incidents["origin"] == DETECTED].sort_values(["known_at", "incident_id"])
    ids = set(detected["incident_id"])
    for row in detected.itertuples():
        start, end = row.start_day.date(), row.end_day.date()
        now = Sighting(INCIDENT, row.incident_id, row.country, row.kind, start, end)
        recent = (as_of - max(end, row.known_at.date())).days <= settings.recent_days
        known = any(_same_incident(now, before, before.subject in ids) for before in seen)
        yield now, _incident_alert(row, as_of) if recent and not known else None


def _same_incident(now: Sighting, before: Sighting, before_is_still_there: bool) -> bool:
    slack = timedelta() if before_is_still_there else MOVED
    return now.subject == before.subject or (
        (now.country, now.variety) == (before.country, before.variety)
        and now.first_day <= before.last_day + slack
        and now.last_day >= before.first_day - slack
    )


def _incident_alert(row: Any, as_of: date) -> Alert:
    ended = "" if pd.isna(row.closed_at) else f" and ended on {row.end_day:%Y-%m-%d}"
    lines = [
        f"A {row.grade} incident started on {row.start_day:%Y-%m-%d}{ended}.",
        *([row.evidence] if pd.notna(row.evidence) else []),
        *([f"An analyst confirmed it: {row.review_reason}"] if pd.notna(row.review_reason) else []),
        f"Incident {row.incident_id}, as of {as_of}.",
    ]
    return Alert(
        INCIDENT, f"{country_name(row.country)}: {row.what} ({row.grade})", "\n".join(lines), row.country
    )


def watchlist_news(
    watchlist: pd.DataFrame, as_of: date, settings: AlertSettings, seen: Sequence[Sighting]
) -> News:
    # Counted from the last look, so that a pause in the runs is no absence from the top.
    last_look = max((before.last_day for before in seen), default=as_of)
    lately = {s.country for s in seen if (last_look - s.last_day).days <= settings.watchlist_absence_days}
    # A tie that reaches beyond the top singles nobody out.
    top = watchlist[watchlist["p"].rank(method="max", ascending=False) <= settings.watchlist_top]
    for row in top.sort_values(["rank", "country"]).itertuples():
        title = f"{country_name(row.country)} enters the watchlist's top {settings.watchlist_top}"
        body = (
            f"It ranks {row.rank} of {len(watchlist)} as of {as_of}. {row.model} gives {_chance(row.p)} "
            "chance that a listed shutdown starts in the next 7 days. This is a forecast, not an event.\n"
            f"Reasons: {row.reasons}."
        )
        alert = None if row.country in lately else Alert(WATCHLIST_ENTRY, title, body, row.country)
        yield Sighting(WATCHLIST_ENTRY, row.country, row.country, None, as_of, as_of), alert


def _chance(p: float) -> str:
    return "under a 1%" if p < 0.01 else "over a 99%" if p > 0.99 else f"a {p:.0%}"


def champion_news(changes: Sequence[Mapping[str, Any]], seen: Sequence[Sighting]) -> News:
    known = {before.subject for before in seen}
    for change in changes:
        day, number = date.fromisoformat(change["as_of"]), str(change["sequence"])
        alert = None
        if number not in known and change["cause"] in CAUSES:
            more = f" See `voidly explain {change['decision_id']}`." if change["decision_id"] else ""
            alert = Alert(
                CHAMPION,
                f"{change['model']} is now the champion of {change['target']}",
                f"It replaces {change['replaces']} as of {day}. {CAUSES[change['cause']]}{more}",
            )
        yield Sighting(CHAMPION, number, None, None, day, day), alert


def stale_news(last_day: date, today: date, settings: AlertSettings, seen: Sequence[Sighting]) -> News:
    """Once for each spell. One is over when the evidence has reached the day on which it was noticed."""
    age = (today - last_day).days
    if age > settings.stale_days and all(last_day >= before.last_day for before in seen):
        body = (
            f"The last complete day of evidence read is {last_day}, {age:,} days before {today}. "
            "Every published figure describes that day or an earlier one. Check the sources and the runs."
        )
        alert = Alert(STALE, f"No new evidence since {last_day}", body)
        yield Sighting(STALE, str(last_day), None, None, last_day, today), alert
