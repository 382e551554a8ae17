"""Incidents: detected in the evidence, and set beside the curated lists."""

import pandas as pd

from voidly_assets.detection.detector import detect_incidents
from voidly_assets.detection.score import score_detector
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.evidence import COUNTRY_DAY, CURATED_COVERAGE, CURATED_INCIDENTS, SERIES_DAY
from voidly_assets.tables.incidents import DETECTOR_SCORE, INCIDENTS


def _watched_days(run: Run) -> pd.DataFrame:
    days = run.store.read(COUNTRY_DAY)
    return days[days["source"] == run.settings.watch.source]


@step("evidence", deps=["country_day", "series_day", "curated_incidents"], tables=[INCIDENTS])
def incidents(run: Run) -> Summary:
    """Blocks and possible blackouts found in the evidence, beside the incidents of curated lists."""
    series = run.store.read(SERIES_DAY)
    detected = detect_incidents(_watched_days(run), series, run.as_of, run.settings.detector)
    curated = run.store.read(CURATED_INCIDENTS)
    rows = pd.concat([detected, curated]).sort_values(list(INCIDENTS.names), ignore_index=True)
    run.store.write(INCIDENTS, rows)
    return Summary(
        {
            "detected": len(detected),
            "possible_blackouts": int((detected["kind"] == "blackout").sum()),
            "open": int(detected["closed_at"].isna().sum()),
            "curated": len(curated),
        }
    )


@step("evidence", deps=["incidents", "country_day", "curated_incidents"], tables=[DETECTOR_SCORE])
def detector_score(run: Run) -> Summary:
    """The detector against each curated shutdown list, beside what chance would give."""
    found, coverage = run.store.read(INCIDENTS), run.store.read(CURATED_COVERAGE)
    score = score_detector(found, _watched_days(run), coverage, run.as_of, run.settings.detector)
    run.store.write(DETECTOR_SCORE, score)
    return Summary(
        {
            f"{row['origin']} {row['measure']} {name}": row[name]
            for row in score.dropna().to_dict("records")
            for name in ("share", "share_by_chance")
        }
    )


STEPS: list[Step] = [incidents, detector_score]
