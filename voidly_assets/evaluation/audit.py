"""The leakage audit: whatever claims to be known on a day must survive deleting everything after it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation.worlds import until
from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY, History
from voidly_assets.models.targets import current, in_force
from voidly_assets.tables.forecast import LEAKAGE_AUDIT

PROBES = (0.15, 0.45)
"""How far through the evidence to cut. One more cut falls near its end."""
LAST_PROBE_DAYS = 17
COMPARED_DAYS = 90


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str
    stored: Callable[[], pd.DataFrame]
    rebuild: Callable[[History], pd.DataFrame]


def _claims(subject: Subject, rows: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """What `rows` say was known on `day`."""
    rows = rows[rows["day"].between(day - COMPARED_DAYS * DAY, day)]
    if subject.kind == "features":
        return rows.drop(columns="feature_set", errors="ignore")
    known = rows.loc[in_force(rows, day), [*KEY, "y", "outcome", "outcome_known_at"]]
    known["outcome"] = known["outcome"].where(known.pop("outcome_known_at") <= day)
    return current(rows)[[*KEY, "calm", "known_y"]].merge(known, on=KEY, how="left")


def _changed_columns(subject: Subject, past: History) -> list[str] | None:
    if (stored := subject.stored()).empty:
        return None
    try:
        rebuilt = _claims(subject, subject.rebuild(past), past.as_of)
    except Skipped:
        return None
    stored = _claims(subject, stored, past.as_of)
    both = rebuilt.merge(stored, on=KEY, how="left", suffixes=("", " stored"), indicator=True)
    if both.empty:
        return None
    # Features may also be stored for countries that joined later; the rows of a target may not.
    if (both["_merge"] != "both").any() or (subject.kind == "labels" and len(stored) != len(rebuilt)):
        return ["the set of rows"]
    return [
        name
        for name in stored.columns.difference(KEY)
        if name not in rebuilt
        or not np.allclose(both[name].astype(float), both[f"{name} stored"].astype(float), 1e-5, 1e-7, True)
    ]


def probe_days(history: History) -> list[pd.Timestamp]:
    starts = history.country_day["day"] if len(history.country_day) else history.shutdowns["start_day"]
    span = (history.as_of - starts.min()).days if len(starts) else 0
    early = [history.as_of - round(span * (1 - share)) * DAY for share in PROBES]
    return [*early, history.as_of - LAST_PROBE_DAYS * DAY]


def audit(history: History, subjects: Sequence[Subject]) -> pd.DataFrame:
    results: dict[Subject, tuple[bool | None, str]] = dict.fromkeys(subjects, (None, "nothing to compare"))
    for day in probe_days(history):
        past = until(history, day)
        for subject in (subject for subject in subjects if results[subject][0] is not False):
            try:
                changed = _changed_columns(subject, past)
            except Exception as error:  # A user's own features may fail in any way.
                results[subject] = False, f"could not be rebuilt: {type(error).__name__}: {error}"
                continue
            if changed:
                results[subject] = False, f"{', '.join(changed)} changed when cut at {day:%F}"
            elif changed is not None:
                results[subject] = True, f"unchanged when cut at {day:%F} and before"
    rows = [(subject.kind, subject.name, *result) for subject, result in results.items()]
    return pd.DataFrame(rows, columns=LEAKAGE_AUDIT.names).astype({"passed": "boolean"})


def audit_of(results: pd.DataFrame, names: Sequence[str]) -> tuple[bool | None, str]:
    """Whether everything behind one model passed, and if not, what did not."""
    own = results[results["name"].isin(names)]
    failed = own[~own["passed"].astype("boolean").fillna(True)]
    if len(failed):
        return False, "; ".join(failed["name"] + ": " + failed["detail"])
    if len(own) < len(names) or own["passed"].isna().any():
        return None, "not everything could be audited"
    return True, f"{', '.join(own['name'])} unchanged when the future is deleted"
