"""The targets themselves."""

from functools import partial

from voidly_assets.features.history import History
from voidly_assets.features.hourly import read_hours
from voidly_assets.features.series import Series
from voidly_assets.features.spikes import find_spikes
from voidly_assets.features.windows import same_everywhere, trailing
from voidly_assets.models import incident_labels, shutdown_labels
from voidly_assets.models.targets import Outcomes, Target, any_ahead

HOURS_BETWEEN_FORECASTS = 3
RATE = ("watch.source", "evidence.min_measurements")
_of_incidents = partial(Target, defined_by=(*RATE, "detector"))


def _spike(history: History) -> Outcomes:
    spikes = find_spikes(history)
    happened = spikes.happened
    return Outcomes(any_ahead(happened, 7), 7, happened, happened, outcome=any_ahead(spikes.excess, 7))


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
    watched = partial(incident_labels.active_within, days)
    outcomes = incident_labels.active_within_a_week_anywhere if days == 7 else watched
    return _of_incidents(f"incident_{days}day", question, days, outcomes)


def incident_on(lead: int) -> Target:
    question = f"a detected incident is active on day {lead} from now"
    return _of_incidents(f"state_{lead}day", question, lead, partial(incident_labels.active_on, lead))


def series_blocked(series: Series) -> Target:
    verb = "is in use" if series.kind == "method" else "is blocked"
    question = f"the {series.kind} {series.name} {verb} in the next 7 days"
    return Target(
        f"{series.id}_7day",
        question,
        7,
        partial(_series_blocked, series),
        defined_by=(
            *RATE,
            "targets.series_min_measurements",
            "targets.series_blocked_share",
            "targets.method_share",
        ),
    )


def disrupted_within(hours: int) -> Target:
    question = f"some hour of the next {hours} is disrupted"
    return Target(
        f"disruption_{hours}hour",
        question,
        hours,
        partial(_disrupted_within, hours),
        hourly=True,
        defined_by=("targets.series_min_measurements", "targets.hourly_rise", "targets.hourly_signal_drop"),
    )


INCIDENT_7DAY = incident_within(7)
INCIDENT_TODAY = _of_incidents(
    "incident_today", "today turns out to be part of an incident", 0, partial(incident_labels.active_on, 0)
)
ONSET_7DAY = _of_incidents(
    "onset_7day", "a detected incident starts in the next 7 days", 7, incident_labels.onset
)
STILL_ACTIVE_7DAY = _of_incidents(
    "still_active_7day",
    "an open incident is still open in 7 days",
    7,
    incident_labels.still_active,
    is_duration=True,
)
SPIKE_7DAY = Target(
    "spike_7day",
    "the block rate spikes in the next 7 days",
    7,
    _spike,
    defined_by=(*RATE, "targets.spike_min_rise", "targets.spike_deviations", "targets.spike_window_days"),
)
SHUTDOWN_ONSET_7DAY = Target(
    "shutdown_onset_7day",
    "a listed shutdown starts in the next 7 days",
    7,
    shutdown_labels.onset,
    defined_by=("targets.curated_lag_days",),
)
