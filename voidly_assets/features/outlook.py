"""What is known of any country, however thinly measured: its level, its record and what is open."""

import numpy as np

from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet
from voidly_assets.features.ewma import ewma
from voidly_assets.features.history import DAY, Grid, History, count_events, spanned, to_grid
from voidly_assets.features.windows import days_to_events, run_length, trailing
from voidly_assets.tables.incidents import BLOCKING_LEVELS, INCIDENT_DAYS

WELL_MEASURED = 3_000
"""Measurements a day, beyond which more make a block no easier to see."""


def outlook_features(history: History) -> dict[str, Grid]:
    """Each runs from 0 to about 1, and a higher value never means less risk."""
    history = history.everywhere
    like, detector, spells = history.rate, history.settings.detector, history.open_spells
    level = np.sqrt(to_grid(history.read(BLOCKING_LEVELS), "score", like.index, like.columns).fillna(0.0))
    listed = history.shutdowns.assign(
        first=history.shutdowns["known_at"].clip(lower=like.index[0]),
        stop=history.shutdowns["start_day"] + round(365.25 * detector.record_years) * DAY,
    )
    listed = listed[listed["first"] < listed["stop"]]
    shutdowns = (count_events(listed, "first", like) - count_events(listed, "stop", like)).cumsum()
    has_record = (shutdowns > 0) | (level > 0.2)

    # An incident that reaches its greatest length ends, whatever the censor does.
    last_day = spells["start_day"] + (detector.max_days - 1) * DAY
    may_go_on = spanned(
        spells.assign(stop=spells["stop"].where(spells["stop"] < last_day, last_day)),
        "known_at",
        "stop",
        like,
    )
    showed = count_events(history.read(INCIDENT_DAYS), "day", like) > 0
    held = spanned(history.detected, "known_at", "retracted_at", like)
    until_election, _ = days_to_events(history.elections, like)
    volume = trailing(history.measured.fillna(0.0), 28).median().clip(upper=WELL_MEASURED)
    return {
        "incident_open": may_go_on,
        "incident_showed_today": may_go_on * showed,
        "incident_days_open": may_go_on * np.log1p(run_length(history.in_incident)) / 3,
        "anomaly_where_there_is_a_record": showed & has_record & (history.in_incident == 0),
        "standing_level": level,
        "listed_shutdowns": np.log1p(shutdowns.clip(upper=20)) / 3,
        "past_incidents": held * np.log1p(365 * ewma(history.new_incidents, 365)) / 2,
        "election_where_there_is_a_record": has_record & (until_election <= 8),
        "measurements": np.log1p(volume) / np.log1p(WELL_MEASURED),
    }


OUTLOOK = FeatureSet(
    "outlook",
    outlook_features,
    "Every measured country's standing level, record, elections and open incident.",
    (*DAILY_INPUTS, "blocking_levels", "elections"),
)
