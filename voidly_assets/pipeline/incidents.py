"""Steps that say what is blocked, and what has just started."""

from functools import cache

import pandas as pd

from voidly_assets.detection.detector import INCIDENT_TABLES, LEVEL_TABLES, Detector
from voidly_assets.detection.score import score_detector
from voidly_assets.gate.explain import markdown_table
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.evidence import COUNTRY_DAY, HINDSIGHT_COVERAGE, HINDSIGHT_INCIDENTS
from voidly_assets.tables.incidents import (
    ANOMALIES,
    BLOCKING_LEVELS,
    DETECTED,
    DETECTOR_SCORE,
    INCIDENTS,
    REVIEWS,
)

SHOWN = 15


def _detector(run: Run) -> Detector:
    return Detector(cache(run.store.read), run.as_of, run.settings)


@step(
    "evidence",
    deps=["country_day", "series_day"],
    settings=["watch", "detector"],
    tables=LEVEL_TABLES,
    typical_seconds=0.3,
)
def blocking_levels(run: Run) -> Summary:
    """How much is blocked in each country on each day, which topics, sites and apps, and since when."""
    detector = _detector(run)
    for table in LEVEL_TABLES:
        run.store.write(table, detector.table(table))
    today = run.store.relation(BLOCKING_LEVELS).filter(f"day = '{run.as_of}'")
    highest = today.order("score DESC, country").project("country, level, coalesce(what, '')").limit(SHOWN)
    return Summary(
        dict(today.aggregate("level, count(*)").fetchall()),
        {"most_blocked": markdown_table(("Country", "Level", "What"), highest.fetchall())},
    )


@step(
    "evidence",
    deps=["country_day", "series_day", "asn_day", "ioda_signals", "signals", "curated_incidents"],
    records=[REVIEWS],
    settings=["watch", "detector"],
    tables=INCIDENT_TABLES,
    typical_seconds=0.5,
)
def incidents(run: Run) -> Summary:
    """Incidents and anomalies in the evidence, as reviews leave them, and those of curated lists."""
    detector = _detector(run)
    for table in INCIDENT_TABLES:
        run.store.write(table, detector.table(table))
    found = run.store.relation(INCIDENTS)
    detected = found.filter(f"origin = '{DETECTED}'")
    newest = detected.order("known_at DESC, country").project("incident_id, grade, what").limit(SHOWN)
    return Summary(
        {
            "detected": len(detected),
            "open": len(detected.filter("closed_at IS NULL")),
            "anomalies": len(run.store.relation(ANOMALIES)),
            "curated": len(found) - len(detected),
        },
        {"newest": markdown_table(("Incident", "Grade", "What"), newest.fetchall())},
    )


@step(
    "evidence",
    deps=["incidents", "country_day", "hindsight_incidents"],
    settings=["watch", "detector"],
    tables=[DETECTOR_SCORE],
)
def detector_score(run: Run) -> Summary:
    """The detector against each curated shutdown list, beside what chance would give."""
    known, listed, coverage, days = map(
        run.store.read, (INCIDENTS, HINDSIGHT_INCIDENTS, HINDSIGHT_COVERAGE, COUNTRY_DAY)
    )
    found = pd.concat([known[known["origin"] == DETECTED], listed], ignore_index=True)
    days = days[days["source"] == run.settings.watch.source]
    score = score_detector(found, days, coverage, run.as_of, run.settings.detector)
    run.store.write(DETECTOR_SCORE, score)
    return Summary(
        {
            f"{row['origin']} {row['measure']} {name}": row[name]
            for row in score.dropna().to_dict("records")
            for name in ("share", "share_by_chance")
        }
    )


STEPS: list[Step] = [blocking_levels, incidents, detector_score]
