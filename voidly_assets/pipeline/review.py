"""Recording an analyst's verdict on an anomaly or incident."""

from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.pipeline.graph import execute
from voidly_assets.pipeline.incidents import detector_score, incidents
from voidly_assets.pipeline.publish import republish
from voidly_assets.pipeline.step import Run
from voidly_assets.tables.incidents import ANOMALIES, DETECTED, INCIDENTS, REVIEWS


def review(data: Path, incident_id: str, verdict: str, reason: str) -> str:
    """Records the verdict, and shows it in the tables and the report. The caller holds the folder's lock."""
    run = Run.of(data)
    subject = _record(run, incident_id, verdict, reason)
    for step in (incidents, detector_score):
        execute(step, run)
    republish(data)
    return (
        f"{subject['incident_id']} ({subject['what']}) is {verdict} as of {run.as_of}. "
        "Labels and forecasts follow at the next refresh."
    )


def _record(run: Run, incident_id: str, verdict: str, reason: str) -> pd.Series:
    """Returns what was reviewed. Any start of an id that only one has will do."""
    if not reason.strip():
        raise InputError("a review needs a reason")
    found = pd.concat([run.store.read(INCIDENTS), run.store.read(ANOMALIES)])
    found = found[found["incident_id"].str.lower().str.startswith(incident_id.strip().lower())]
    detected = found[found["origin"] == DETECTED]
    if detected.empty and len(found):
        raise InputError(f"{incident_id} is an entry of the list {found['origin'].iloc[0]}: correct it there")
    if detected.empty:
        raise InputError(
            f"there is no anomaly or incident {incident_id!r}: see the tables anomalies and incidents"
        )
    if len(detected) > 1:
        raise InputError(f"{incident_id!r} could mean {', '.join(detected['incident_id'][:5])}")
    subject, sequence = detected.iloc[0], len(run.store.files(REVIEWS)) + 1
    review = {
        **subject,
        "sequence": sequence,
        "verdict": verdict,
        "reason": reason,
        "known_at": run.as_of,
        "recorded_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0),
    }
    run.store.write(REVIEWS, REVIEWS.conform(pd.DataFrame([review])), f"{sequence:06}")
    return subject
