"""The leakage audit: whatever claims to be known on a day must survive deleting everything after it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation.opened_files import noting_opened_files
from voidly_assets.evaluation.worlds import (
    CALENDAR_CYCLE,
    checkpoint,
    evidence_digest,
    in_another_era,
    until,
)
from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY, History
from voidly_assets.models.folds import select
from voidly_assets.models.targets import current, in_force
from voidly_assets.process import release_unused
from voidly_assets.result_cache import NO_CACHE, ResultCache, digest
from voidly_assets.tables.declaration import Undated
from voidly_assets.tables.forecast import LEAKAGE_AUDIT

PROBES = (0.15, 0.45)
"""How far through the evidence to cut. One more cut falls near its end."""
MONTH = 30 * DAY
COMPARED_DAYS = 90
MOST_EXTRA_PROBES = 8
WORST_FIRST = {False: 0, None: 1, True: 2}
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
    rows = select(rows, rows["day"].between(day - COMPARED_DAYS * DAY, day))
    if subject.kind == "features":
        return rows
    known = rows.loc[in_force(rows, day), [*KEY, "y", "outcome", "outcome_known_at"]]
    known["outcome"] = known["outcome"].where(known.pop("outcome_known_at") <= day)
    claims = current(rows)[[*KEY, "calm", "known_y"]].merge(known, on=KEY, how="left")
    # Whole numbers are read as floats only if some row lacks one, which must not change their digest.
    return claims.astype({"y": float, "known_y": float})


def _changes(subject: Subject, stored: pd.DataFrame, past: History) -> dict[str, bool]:
    """Whether each of the `stored` claims changes on a rebuild. Empty if there is nothing to compare."""
    try:
        rebuilt = _claims(subject, subject.rebuild(past), past.as_of)
    except Skipped:
        return {}
    both = rebuilt.merge(stored, on=KEY, how="left", suffixes=("", " stored"), indicator=True)
    if both.empty:
        return {}
    # Features may also be stored for countries that joined later; the rows of a target may not.
    if (both["_merge"] != "both").any() or (subject.kind == "labels" and len(stored) != len(rebuilt)):
        return {"the set of rows": True}
    return {
        name: name not in rebuilt
        or not np.allclose(both[name].astype(float), both[f"{name} stored"].astype(float), 1e-5, 1e-7, True)
        for name in stored.columns.difference(KEY)
    }


def probe_days(history: History) -> list[pd.Timestamp]:
    """They move once a month. In a history of a few weeks, every day."""
    days = history.country_day["day"] if len(history.country_day) else history.shutdowns["start_day"]
    first, last = days.min() if len(days) else history.as_of, checkpoint(history.as_of)
    last = last if last > first + MONTH else history.as_of - DAY
    return [*(first + round((last - first).days * share) * DAY for share in PROBES), last]


def _days_of_change(rows: pd.DataFrame, last: pd.Timestamp) -> list[pd.Timestamp]:
    """For each column, a day on which it moves. A cut where a sparse feature is flat would prove nothing."""
    rows = rows[rows["day"] < last]
    values = rows.select_dtypes("number").drop(columns="hour").fillna(np.inf)
    before = values.groupby(rows["country"]).shift()
    moves = (rows.loc[(values[name] != before[name]) & before[name].notna(), "day"] for name in values)
    return sorted({days.iloc[len(days) // 2] for days in moves if len(days)})[:MOST_EXTRA_PROBES]


def _compare(subject: Subject, stored: pd.DataFrame, past: History, cache: ResultCache) -> Result | None:
    claims = _claims(subject, stored, past.as_of)
    try:
        changes = cache.get(
            lambda: [subject.kind, subject.name, digest(claims), evidence_digest(past)],
            lambda: pd.DataFrame(_changes(subject, claims, past).items(), columns=["column", "changed"]),
        )
    except Undated as error:
        return None, f"not checked: {error}"
    except Exception as error:  # A user's own features may fail in any way.
        if subject.built_in and isinstance(error, OSError):
            raise
        return False, f"could not be rebuilt: {type(error).__name__}: {error}"
    if changed := [column for column, has_changed in changes.to_numpy() if has_changed]:
        return False, f"{', '.join(changed)} changed when cut at {past.as_of:%F}"
    return (True, "unchanged when the future is deleted") if len(changes) else None


def _outside_the_history(subject: Subject, stored: pd.DataFrame, history: History) -> Result | None:
    """No cut reaches a file that a feature opens for itself. But such a file stays behind when all the
    history's dates are moved to other years with the same calendar."""
    opened = set[str]()
    try:
        with noting_opened_files(opened):
            moved = subject.rebuild(in_another_era(history))
        times = moved.select_dtypes("datetime").columns
        moved[times] += CALENDAR_CYCLE
        pd.testing.assert_frame_equal(
            moved, stored[moved.columns], check_dtype=False, check_categorical=False, rtol=1e-4
        )
    except Exception:
        return None, "not checked: it depends on dates or data from outside the history"
    return (None, f"not checked: it opens {min(opened)}") if opened else None


def _results(
    subject: Subject, history: History, pasts: Sequence[History], cache: ResultCache
) -> list[Result | None]:
    if (stored := subject.stored().drop(columns="feature_set", errors="ignore")).empty:
        return []
    if subject.built_in:
        return [_compare(subject, stored, past, cache) for past in pasts]
    # A user's may read what the history lacks, so no earlier result holds for it.
    days = _days_of_change(stored, history.as_of) if subject.kind == "features" else []
    cuts = chain(pasts, (until(history, day) for day in days))
    results = [_compare(subject, stored, past, NO_CACHE) for past in cuts]
    return [*results, _outside_the_history(subject, stored, history)]


def audit(history: History, subjects: Sequence[Subject], cache: ResultCache = NO_CACHE) -> pd.DataFrame:
    """A subject passes only if some cut could be compared, and nothing stood in the way of any."""
    pasts, rows = [until(history, day) for day in probe_days(history)], []
    for subject in subjects:
        release_unused()
        results = filter(None, _results(subject, history, pasts, cache))
        worst = min(results, key=lambda result: WORST_FIRST[result[0]], default=(None, "nothing to compare"))
        rows.append((subject.kind, subject.name, *worst))
    return pd.DataFrame(rows, columns=LEAKAGE_AUDIT.names).astype({"passed": "boolean"})


def audit_of(results: Iterable[Mapping[str, Any]], names: Sequence[str]) -> Result:
    """Whether everything behind one model passed, and if not, what did not."""
    own = [row for row in results if row["name"] in names]
    for outcome in (False, None):
        if found := [f"{row['name']}: {row['detail']}" for row in own if row["passed"] is outcome]:
            return outcome, "; ".join(found)
    if len(own) < len(names):
        return None, "not everything was audited"
    return True, f"{', '.join(row['name'] for row in own)} unchanged when the future is deleted"
