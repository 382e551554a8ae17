"""Join each country's alarms and silences into incidents, one day after another."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from voidly_assets.detection.blocking import Blocking, find_blocking
from voidly_assets.detection.counts import TOTAL, Counts, dense_counts
from voidly_assets.detection.silence import Silence, find_silence
from voidly_assets.settings.detector import DetectorSettings
from voidly_assets.tables.incidents import DETECTED, INCIDENTS

NAMED_SERIES = 3


@dataclass(frozen=True)
class Opening:
    """An incident as it looks on the day it becomes known."""

    kind: str
    start: int
    evidence: str
    still_blocked: np.ndarray
    """The later days on which what opened it is still blocked."""


def detect_incidents(
    country_day: pd.DataFrame, series_day: pd.DataFrame, as_of: date, settings: DetectorSettings
) -> pd.DataFrame:
    """Rows of `incidents`, from one source's `country_day` and `series_day`.

    No later evidence changes an incident's start, `known_at`, kind, evidence or `closed_at`.
    """
    counts = dense_counts(country_day, series_day, as_of)
    rows = list(_incidents(counts, settings)) if counts.countries else []
    days = {column.name: "datetime64[us]" for column in INCIDENTS.columns if column.type == "DATE"}
    return pd.DataFrame(rows, columns=list(INCIDENTS.names)).astype(
        dict.fromkeys(INCIDENTS.names, "str") | days
    )


def _incidents(counts: Counts, settings: DetectorSettings) -> Iterator[tuple[object, ...]]:
    blocking, silence = find_blocking(counts, settings), find_silence(counts, settings)
    signs = blocking.confirmed.any(axis=1) | silence.blackout
    days = counts.days
    for country, code in enumerate(counts.countries):
        end = closed = -1
        sign_days = np.flatnonzero(signs[:, country])
        for known in sign_days.tolist():
            if known < closed:
                continue
            if silence.blackout[known, country]:
                opening = _blackout(counts, silence, country, known)
            else:
                opening = _block(counts, blocking, country, known, settings)
            start = max(opening.start, end + 1)
            active = np.union1d(sign_days[sign_days >= known], opening.still_blocked)
            end = _last_before_a_lull(active[active < start + settings.max_days], settings.settle_days)
            closed = end + settings.settle_days
            closed_at = days[closed] if closed < len(days) else None
            yield (
                DETECTED,
                code,
                days[start],
                days[end],
                days[known],
                closed_at,
                opening.kind,
                opening.evidence,
            )


def _last_before_a_lull(days: np.ndarray, lull: int) -> int:
    return int(days[np.argmax(np.diff(days, append=np.inf) > lull)])


def _blackout(counts: Counts, silence: Silence, country: int, day: int) -> Opening:
    measured, usual = counts.measured[day, TOTAL, country], silence.usual[day, country]
    evidence = f"possible blackout: {measured:,.0f} measured, usually {usual:,.0f} a day"
    return Opening("blackout", day, evidence, np.array([], int))


def _block(counts: Counts, blocking: Blocking, country: int, day: int, settings: DetectorSettings) -> Opening:
    series = np.flatnonzero(blocking.confirmed[day, :, country])
    series = series[np.argsort(-blocking.strength[day, series, country], kind="stable")]
    rate, usual = blocking.rate[day, series, country], blocking.usual[day, series, country]
    findings = [
        f"{' '.join(counts.series[index]).strip()}: {now:.0%} of "
        f"{counts.measured[day, index, country]:,.0f} blocked, usually {before:.0%}"
        for index, now, before in zip(series[:NAMED_SERIES], rate, usual, strict=False)
    ]
    if len(series) > NAMED_SERIES:
        findings.append(f"and {len(series) - NAMED_SERIES} more")

    earliest = max(day - settings.settle_days + 1, 0)
    start = earliest + int(blocking.alarm[earliest : day + 1, series, country].any(axis=1).argmax())
    # The baseline goes on learning, so the block is held against the level from before it.
    ahead = (slice(day, day + settings.max_days), series, country)
    still_up = blocking.judged[ahead] & (blocking.rate[ahead] >= (rate + usual) / 2)
    still_blocked = day + np.flatnonzero(still_up.mean(axis=1) >= 0.5)
    return Opening("blocking", start, "; ".join(findings), still_blocked)
