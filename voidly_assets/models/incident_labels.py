"""Labels made of incidents. A late promotion or an analyst's verdict revises them, from its day on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY, Grid, History, cached_per_history, count_events, spanned
from voidly_assets.features.windows import run_length, trailing
from voidly_assets.models.targets import Outcomes, Version, any_ahead

ASKED_DAYS = 90
"""A country is asked about for this long after its last measurement."""


@dataclass(frozen=True)
class _Hindsight:
    """The incidents as they stood until each country's day in `until`."""

    incidents: pd.DataFrame
    active: Grid
    """Whether each day was part of one. An unmeasured calm day is unknown."""
    until: pd.Series


@cached_per_history
def _hindsights(history: History) -> list[_Hindsight]:
    """Oldest first. The n-th has each country's first n changes of mind, and the last has all."""
    spells = history.detected[history.detected["country"].isin(history.countries)]
    late = spells["known_at"] > spells["start_day"] + history.settings.detector.settle_days * DAY
    changes = pd.concat([spells["known_at"][late], spells["retracted_at"].dropna()])
    changes = changes.to_frame("day").assign(country=spells["country"]).drop_duplicates().sort_values("day")
    turns = changes.groupby("country").cumcount()

    found = []
    for turn in range(turns.nunique() + 1):
        until = changes[(turns == turn).to_numpy()].set_index("country")["day"]
        until = until.reindex(history.rate.columns, fill_value=history.as_of + DAY)
        before = until.reindex(spells["country"]).to_numpy()
        held = spells[(~late | (spells["known_at"] < before)) & ~(spells["retracted_at"] < before)]
        active = spanned(held.assign(stop=held["end_day"] + DAY), "start_day", "stop", history.rate)
        found.append(_Hindsight(held, active.where((active == 1) | history.rate.notna()), until))
    return found


def _outcomes(
    history: History, days: int, label: Callable[[_Hindsight], Grid], asked: Grid | None
) -> Outcomes:
    *earlier, now = _hindsights(history)
    return Outcomes(
        label(now),
        days + history.settings.detector.settle_days,
        history.in_incident,
        now.active,
        asked,
        earlier=tuple(Version(label(then), then.until) for then in earlier),
    )


@cached_per_history
def active_within(days: int, history: History) -> Outcomes:
    return _outcomes(history, days, lambda seen: any_ahead(seen.active, days), None)


@cached_per_history
def active_within_a_week_anywhere(history: History) -> Outcomes:
    history = history.everywhere
    asked = trailing(history.measured, ASKED_DAYS).count() > 0
    return _outcomes(history, 7, lambda seen: any_ahead(seen.active, 7), asked)


def active_on(lead: int, history: History) -> Outcomes:
    return _outcomes(history, lead, lambda seen: seen.active.shift(-lead), None)


def onset(history: History) -> Outcomes:
    def starts_ahead(seen: _Hindsight) -> Grid:
        starts = count_events(seen.incidents, "start_day", seen.active).clip(upper=1)
        return any_ahead(starts.where(seen.active.notna()), 7)

    return _outcomes(history, 7, starts_ahead, history.in_incident == 0)


def still_active(history: History) -> Outcomes:
    """Asked on each day of an open incident. It lasts until the day on which it is known to be over."""
    known = history.in_incident
    days_left = run_length(known[::-1])[::-1].where(known == 1)
    is_over = days_left.add(np.arange(len(known)), axis=0) < len(known)
    y = (days_left > 7).astype(float).where(known == 1)
    return Outcomes(y, 7, known, known, known == 1, days_left, days_left.where(is_over))
