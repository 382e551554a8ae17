"""The targets themselves."""

from functools import partial

import numpy as np

from voidly_assets.features.history import DAY, Grid, History, count_events, remembered, spanned
from voidly_assets.features.hourly import read_hours
from voidly_assets.features.series import Series
from voidly_assets.features.shutdowns import known_starts
from voidly_assets.features.spikes import find_spikes
from voidly_assets.features.windows import same_everywhere, shaped, trailing
from voidly_assets.models.targets import Outcomes, Target, any_ahead

HOURS_BETWEEN_FORECASTS = 3


@remembered
def _active(history: History) -> Grid:
    """In hindsight, whether each day was part of an incident. An unmeasured calm day is unknown."""
    spans = history.detected.assign(stop=history.detected["end_day"] + DAY)
    active = spanned(spans, "start_day", "stop", history.rate)
    return active.where((active == 1) | history.rate.notna())


@remembered
def _incident_within(days: int, history: History) -> Outcomes:
    active, wait = _active(history), days + history.settings.detector.settle_days
    return Outcomes(any_ahead(active, days), wait, history.in_incident, active)


def _incident_on(lead: int, history: History) -> Outcomes:
    active, wait = _active(history), lead + history.settings.detector.settle_days
    return Outcomes(active.shift(-lead), wait, history.in_incident, active)


def _onset(history: History) -> Outcomes:
    active, known = _active(history), history.in_incident
    starts = count_events(history.detected, "start_day", active).where(active.notna())
    return Outcomes(
        any_ahead(starts, 7), 7 + history.settings.detector.settle_days, known, active, known == 0
    )


def _still_active(history: History) -> Outcomes:
    """Asked on each day of an open incident. It lasts until the day on which it is known to be over."""
    known = history.in_incident
    left, wait = np.full((2, *known.shape), np.nan)
    for incident in history.detected[history.detected["country"].isin(known.columns)].itertuples():
        first, stop = known.index.searchsorted([incident.known_at, incident.closed_at])
        closed = incident.closed_at <= history.as_of
        stop = stop if closed else len(known)
        cells = slice(first, stop), known.columns.get_loc(incident.country)
        left[cells] = np.arange(stop - first, 0, -1)
        wait[cells] = left[cells] if closed else np.nan
    days_left = shaped(left, known)
    y = (days_left > 7).astype(float).where(known == 1)
    return Outcomes(y, 7, known, known, known == 1, days_left, shaped(wait, known))


def _spike(history: History) -> Outcomes:
    spikes = find_spikes(history)
    happened = spikes.happened
    return Outcomes(any_ahead(happened, 7), 7, happened, happened, outcome=any_ahead(spikes.excess, 7))


def _shutdown_onset(history: History) -> Outcomes:
    known = known_starts(history)
    covered = same_everywhere(known.index.year.isin(history.covered_years), known) == 1
    starts = count_events(history.shutdowns, "start_day", known).where(covered)
    # A country joins on its first report: listing it sooner would reveal that one is coming.
    listed = known.cumsum() > 0
    wait = 7 + history.settings.targets.curated_lag_days
    return Outcomes(starts.rolling(7).max().shift(-7), wait, 0 * known, starts, listed)


def _series_blocked(series: Series, history: History) -> Outcomes:
    _, _, blocked = series.daily(history)
    return Outcomes(
        any_ahead(blocked, 7), 7, blocked.ffill(limit=7), blocked, trailing(blocked, 7).count() > 0
    )


def _disrupted_within(hours: int, history: History) -> Outcomes:
    disrupted = read_hours(history).disrupted
    due = same_everywhere((disrupted.index.hour + 1) % HOURS_BETWEEN_FORECASTS == 0, disrupted) == 1
    asked = due & (trailing(disrupted, 24).count() > 0)
    return Outcomes(any_ahead(disrupted, hours), hours, disrupted, disrupted, asked)


def incident_within(days: int) -> Target:
    question = f"a detected incident is active in the next {days} days".replace("1 days", "day")
    return Target(f"incident_{days}day", question, days, partial(_incident_within, days))


def incident_on(lead: int) -> Target:
    question = f"a detected incident is active on day {lead} from now"
    return Target(f"state_{lead}day", question, lead, partial(_incident_on, lead))


def series_blocked(series: Series) -> Target:
    verb = "is in use" if series.kind == "method" else "is blocked"
    question = f"the {series.kind} {series.name} {verb} in the next 7 days"
    return Target(f"{series.id}_7day", question, 7, partial(_series_blocked, series))


def disrupted_within(hours: int) -> Target:
    question = f"some hour of the next {hours} is disrupted"
    return Target(f"disruption_{hours}hour", question, hours, partial(_disrupted_within, hours), hourly=True)


INCIDENT_7DAY = incident_within(7)
INCIDENT_TODAY = Target(
    "incident_today", "today turns out to be part of an incident", 0, partial(_incident_on, 0)
)
ONSET_7DAY = Target("onset_7day", "a detected incident starts in the next 7 days", 7, _onset)
STILL_ACTIVE_7DAY = Target(
    "still_active_7day", "an open incident is still open in 7 days", 7, _still_active, is_duration=True
)
SPIKE_7DAY = Target("spike_7day", "the block rate spikes in the next 7 days", 7, _spike)
SHUTDOWN_ONSET_7DAY = Target(
    "shutdown_onset_7day", "a listed shutdown starts in the next 7 days", 7, _shutdown_onset
)
