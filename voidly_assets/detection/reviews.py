"""Analysts' verdicts, applied to whatever is detected today."""

from dataclasses import dataclass, replace

import pandas as pd

from voidly_assets.tables.incidents import CONFIRMED, DETECTED, DISMISSED, LIKELY

DAY = pd.Timedelta(days=1)


@dataclass
class Detected:
    """A row of `incidents` or `anomalies`."""

    incident_id: str
    country: str
    kind: str
    start_day: pd.Timestamp
    end_day: pd.Timestamp
    noticed_at: pd.Timestamp
    known_at: pd.Timestamp
    closed_at: pd.Timestamp | None
    grade: str
    what: str
    evidence: str
    origin: str = DETECTED
    reviewed_at: pd.Timestamp | None = None
    review_reason: str | None = None
    retracted_at: pd.Timestamp | None = None

    @property
    def is_incident(self) -> bool:
        return self.grade in (LIKELY, CONFIRMED)


def apply_reviews(
    found: list[Detected], reviews: pd.DataFrame, as_of: pd.Timestamp, settle_days: int
) -> tuple[list[Detected], list[Detected]]:
    """`found` as the verdicts known by `as_of` leave it, and the spells as an incident that they ended.

    Late evidence or other settings may move an episode's days and so its id. A verdict therefore goes to
    whatever overlaps the days that the analyst saw.
    """
    found, retractions = [replace(one) for one in found], []
    for review in reviews[reviews["known_at"] <= as_of].sort_values("sequence").itertuples():
        meant = [
            one
            for one in found
            if (one.country, one.kind) == (review.country, review.kind)
            and one.start_day <= review.end_day
            and one.end_day >= review.start_day
        ]
        if review.verdict == CONFIRMED and not meant:
            closed_at = review.end_day + settle_days * DAY
            meant = [_as_reviewed(review, closed_at if closed_at <= as_of else None)]
            found += meant
        if meant and all(one.incident_id != review.incident_id for one in found):
            meant[0].incident_id = review.incident_id
        for one in meant:
            held = one.is_incident and one.known_at <= review.known_at
            if one.is_incident and one.known_at < review.known_at and review.verdict == DISMISSED:
                retractions.append(replace(one, retracted_at=review.known_at))
            if not held or review.verdict == DISMISSED:
                one.known_at = (
                    max(review.known_at, one.noticed_at) if review.verdict == CONFIRMED else one.noticed_at
                )
            one.grade, one.reviewed_at, one.review_reason = review.verdict, review.known_at, review.reason
    return found, retractions


def _as_reviewed(review: "pd.Series", closed_at: pd.Timestamp | None) -> Detected:
    return Detected(
        *(review.incident_id, review.country, review.kind, review.start_day, review.end_day),
        *(review.known_at, review.known_at, closed_at, DISMISSED, review.what),
        evidence="The evidence no longer shows it, but an analyst confirmed it.",
    )
