"""The leakage audit: whatever claims to be known on a day must survive deleting everything after it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation.opened_files import noting_opened_files
from voidly_assets.evaluation.worlds import CALENDAR_CYCLE, in_another_era, until
from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY, History
from voidly_assets.models.targets import current, in_force
from voidly_assets.tables.declaration import Undated
from voidly_assets.tables.forecast import LEAKAGE_AUDIT

PROBES = (0.15, 0.45)
"""How far through the evidence to cut. One more cut falls near its end."""
LAST_PROBE_DAYS = 17
COMPARED_DAYS = 90
MOST_EXTRA_PROBES = 8
Result = tuple[bool | None, str]


@dataclass(frozen=True)
class Subject:
    kind: str
    name: str
    stored: Callable[[], pd.DataFrame]
    rebuild: Callable[[History], pd.DataFrame]
    built_in: bool = False
    """Tests show that ours read nothing but the history. A user's are examined for that here."""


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


def _days_of_change(subject: Subject, last: pd.Timestamp) -> list[pd.Timestamp]:
    """For each column, a day on which it moves. A cut where a sparse feature is flat would prove nothing."""
    rows = subject.stored().drop(columns="feature_set", errors="ignore")
    rows = rows[rows["day"] < last]
    values = rows.select_dtypes("number").drop(columns="hour").fillna(np.inf)
    before = values.groupby(rows["country"]).shift()
    moves = (rows.loc[(values[name] != before[name]) & before[name].notna(), "day"] for name in values)
    return sorted({days.iloc[len(days) // 2] for days in moves if len(days)})[:MOST_EXTRA_PROBES]


def _compare(subject: Subject, past: History) -> Result | None:
    try:
        changed = _changed_columns(subject, past)
    except Undated as error:
        return None, f"not checked: {error}"
    except Exception as error:  # A user's own features may fail in any way.
        return False, f"could not be rebuilt: {type(error).__name__}: {error}"
    if changed:
        return False, f"{', '.join(changed)} changed when cut at {past.as_of:%F}"
    return None if changed is None else (True, "unchanged when the future is deleted")


def _outside_the_history(subject: Subject, history: History) -> Result | None:
    """No cut reaches a file that a feature opens for itself. But such a file stays behind when all the
    history's dates are moved to other years with the same calendar."""
    stored, opened = subject.stored().drop(columns="feature_set", errors="ignore"), set[str]()
    try:
        with noting_opened_files(opened):
            moved = subject.rebuild(in_another_era(history))
        times = moved.select_dtypes("datetime").columns
        moved[times] += CALENDAR_CYCLE
        pd.testing.assert_frame_equal(moved, stored[moved.columns], check_dtype=False, rtol=1e-4)
    except Exception:
        return None, "not checked: it depends on dates or data from outside the history"
    return (None, f"not checked: it opens {min(opened)}") if opened else None


def audit(history: History, subjects: Sequence[Subject]) -> pd.DataFrame:
    """A subject passes only if some cut could be compared, and nothing stood in the way of any."""
    found: dict[Subject, list[Result | None]] = {subject: [] for subject in subjects}
    for day in probe_days(history):
        past = until(history, day)
        for subject in subjects:
            found[subject].append(_compare(subject, past))
    for subject in (s for s in subjects if not s.built_in and len(s.stored())):
        days = _days_of_change(subject, history.as_of) if subject.kind == "features" else []
        found[subject] += [_compare(subject, until(history, day)) for day in days]
        found[subject].append(_outside_the_history(subject, history))
    worst_first = {False: 0, None: 1, True: 2}
    rows = [
        (
            s.kind,
            s.name,
            *min(
                filter(None, results), key=lambda r: worst_first[r[0]], default=(None, "nothing to compare")
            ),
        )
        for s, results in found.items()
    ]
    return pd.DataFrame(rows, columns=LEAKAGE_AUDIT.names).astype({"passed": "boolean"})


def audit_of(results: pd.DataFrame, names: Sequence[str]) -> tuple[bool | None, str]:
    """Whether everything behind one model passed, and if not, what did not."""
    own = results[results["name"].isin(names)]
    failed = own[~own["passed"].astype("boolean").fillna(True)]
    if len(failed):
        return False, "; ".join(failed["name"] + ": " + failed["detail"])
    if len(unchecked := own[own["passed"].isna()]) or len(own) < len(names):
        return None, "; ".join(unchecked["name"] + ": " + unchecked["detail"]) or "not everything was audited"
    return True, f"{', '.join(own['name'])} unchanged when the future is deleted"
