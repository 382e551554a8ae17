"""Recording an analyst's verdict on an anomaly or incident."""

from datetime import UTC, datetime

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.pipeline.step import Run
from voidly_assets.tables.incidents import ANOMALIES, DETECTED, INCIDENTS, REVIEWS


def record_review(run: Run, incident_id: str, verdict: str, reason: str) -> pd.Series:
    """Returns what was reviewed. Any start of an id that only one has will do."""
    if not reason.strip():
        raise InputError("a review needs a reason")
    found = pd.concat([run.store.relation(table).df() for table in (INCIDENTS, ANOMALIES)])
    found = found[found["incident_id"].astype("str").str.lower().str.startswith(incident_id.strip().lower())]
    detected = found[found["origin"] == DETECTED]
    if detected.empty and len(found):
        raise InputError(f"{incident_id} is an entry of the list {found['origin'].iloc[0]}: correct it there")
    if detected.empty:
        raise InputError(
            f"there is no anomaly or incident {incident_id!r}: see the tables anomalies and incidents"
        )
    if len(detected) > 1:
        raise InputError(f"{incident_id!r} could mean {', '.join(detected['incident_id'][:5])}")
    review = {
        **detected.iloc[0],
        "sequence": run.store.next_number(REVIEWS),
        "verdict": verdict,
        "reason": reason,
        "known_at": run.as_of,
        "recorded_at": datetime.now(UTC).replace(tzinfo=None, microsecond=0),
    }
    run.store.record(run.as_of, [(REVIEWS, None, REVIEWS.conform(pd.DataFrame([review])))])
    return detected.iloc[0]
