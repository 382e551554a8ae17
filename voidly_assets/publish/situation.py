"""The three answers, for every country: what has started, what is blocked, and the watchlist."""

import re

from voidly_assets.countries import country_codes, country_name, usual_names
from voidly_assets.detection.levels import STALE_DAYS
from voidly_assets.detection.listed import listed_incidents
from voidly_assets.detection.topics import CIRCUMVENTION, FILTERED, SENSITIVE, source_name
from voidly_assets.files import plain
from voidly_assets.publish.folder import Document, grouped, records, without
from voidly_assets.publish.report.words import long_day
from voidly_assets.publish.trust import forecasts_like
from voidly_assets.settings import Settings
from voidly_assets.sources import COUNT_FOLDERS
from voidly_assets.store import Store
from voidly_assets.tables.evidence import (
    AS_OF,
    COUNTRY_DAY,
    HINDSIGHT_INCIDENTS,
    REJECTED_FILES,
    SERIES_DAY,
)
from voidly_assets.tables.incidents import (
    ANOMALIES,
    BLOCKING_LEVELS,
    DETECTED,
    INCIDENTS,
    STANDING_BLOCKS,
    UNKNOWN,
)
from voidly_assets.tables.watchlist import WATCHLIST

TOPIC_ORDER = {name: place for place, name in enumerate((*SENSITIVE, *CIRCUMVENTION, *FILTERED))}
"""Single sites and apps come before all these."""


def _set_aside(store: Store) -> list[Document]:
    """A file that could not be read tells only by its name whom it was about."""
    rows, known = records(store.relation(REJECTED_FILES).order("path, line")), set(country_codes())
    for row in rows:
        row["whole_file"] = not row["reason"].startswith(("row dropped", "rows dropped"))
        of_counts = row["whole_file"] and row["path"].partition("/")[0] in COUNT_FOLDERS
        named = re.findall(r"(?<![A-Za-z])[A-Z]{2}(?![A-Za-z0-9])", row["path"]) if of_counts else []
        row["countries"] = sorted(known.intersection(named))
    return rows


def _hindsight(store: Store, as_of: str) -> list[Document]:
    """Listed entries that were published after the as-of day."""
    if not len(store.relation(HINDSIGHT_INCIDENTS)):
        return []
    listed = listed_incidents(store.read(HINDSIGHT_INCIDENTS)).reindex(columns=INCIDENTS.names)
    later: list[Document] = plain(listed[listed["known_at"] > as_of].to_dict("records"))
    return [
        row | {"end_day": None, "status": None} if (row["end_day"] or "") > as_of else row for row in later
    ]


def _incidents(store: Store, as_of: str) -> list[Document]:
    """With the anomalies, newest first."""
    known = [*records(store.relation(INCIDENTS)), *records(store.relation(ANOMALIES))]
    rows = [
        {"incident_id": row["incident_id"], "country": row["country"]}
        | {"country_name": country_name(row["country"]), "what": row["what"], "grade": row["grade"]}
        | {name: row.get(name) for name in INCIDENTS.names}
        | {"open": row["origin"] == DETECTED and not row["closed_at"], "hindsight": hindsight}
        for hindsight, own in ((False, known), (True, _hindsight(store, as_of)))
        for row in own
    ]
    return sorted(rows, key=lambda row: (row["start_day"], row["incident_id"]), reverse=True)


def _why_unknown(source: str, last_measured: str | None, recent_tests: int, lost: list[str]) -> str:
    if lost:
        return f"Its measurements are missing or incomplete: {', '.join(lost)} could not be read."
    if last_measured is None:
        return f"This report has no {source_name(source)} measurements from here."
    if not recent_tests:
        return f"This report has no {source_name(source)} measurements after {long_day(last_measured)}."
    return "Too few tests were run here, on too few days or topics, to say what is blocked."


def _countries(store: Store, as_of: str, source: str, set_aside: list[Document]) -> dict[str, Document]:
    today, recent = f"day = '{as_of}'", f"day > DATE '{as_of}' - {STALE_DAYS}"
    levels = {row["country"]: row for row in records(store.relation(BLOCKING_LEVELS).filter(today))}
    blocks = records(store.relation(STANDING_BLOCKS).filter(today).order("name"))
    blocks_in = grouped(sorted(blocks, key=lambda block: TOPIC_ORDER.get(block["name"], -1)), "country")
    days = store.relation(COUNTRY_DAY).aggregate(
        f"source, country, max(day) AS last, coalesce(sum(measured) FILTER ({recent}), 0)::BIGINT AS tests"
    )
    measured = {row["country"]: row for row in records(days) if row["source"] == source}
    topics = store.relation(SERIES_DAY).filter(f"{recent} AND dimension = 'category'")
    tested = grouped(records(topics.aggregate("country, name, sum(measured)::BIGINT AS tests")), "country")

    def country(code: str) -> Document:
        level, seen = levels.get(code, {"level": UNKNOWN}), measured.get(code, {"last": None, "tests": 0})
        lost = [row["path"] for row in set_aside if code in row["countries"]]
        unknown = level["level"] == UNKNOWN
        return {
            "country": code,
            "country_name": country_name(code),
            "other_names": usual_names(code)[1:],
            **{name: level.get(name) for name in ("level", "score", "what", "since")},
            "why_unknown": _why_unknown(source, seen["last"], seen["tests"], lost) if unknown else None,
            "last_measured": seen["last"],
            "recent_tests": seen["tests"],
            "recent_tests_by_topic": dict(sorted((row["name"], row["tests"]) for row in tested[code])),
            "blocks": [without(block, "country", "day") for block in blocks_in[code]],
            "files_set_aside": lost,
        }

    every = sorted(map(country, country_codes()), key=lambda c: (c["score"] is None, -(c["score"] or 0)))
    return {entry["country"]: entry for entry in every}


def _watchlist(store: Store, as_of: str, models: Document) -> list[Document]:
    rows = records(store.relation(WATCHLIST).filter(f"day = '{as_of}'").order("rank, country"))
    return [
        {"rank": row["rank"], "country": row["country"], "country_name": country_name(row["country"])}
        | row
        | {"track_record": forecasts_like(models[row["model"]], row["p"])}
        for row in rows
    ]


def situation_document(store: Store, settings: Settings, models: Document) -> Document:
    """`models` is that of the forecasts document. Countries come with the most blocking first."""
    ((day, today),) = store.relation(AS_OF).fetchall()
    as_of, set_aside, age = str(day), _set_aside(store), (today - day).days
    watchlist = _watchlist(store, as_of, models)
    return {
        "stale_days": age if age > settings.uncertainty.max_evidence_age_days else None,
        "countries": _countries(store, as_of, settings.watch.source, set_aside),
        "incidents": _incidents(store, as_of),
        "watchlist": watchlist,
        "watchlist_model": models[watchlist[0]["model"]] if watchlist else None,
        "set_aside": set_aside,
    }
