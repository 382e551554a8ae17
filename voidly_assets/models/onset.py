"""Forecasters of a start, which persistence cannot game."""

from functools import partial

from voidly_assets.features.crossing import SPIKE_RISK
from voidly_assets.features.shutdowns import SHUTDOWN_AVERAGE, SHUTDOWN_RECORD
from voidly_assets.features.signs import EARLY_SIGNS
from voidly_assets.features.starts import INCIDENT_RECORD
from voidly_assets.models.baselines import Repeat
from voidly_assets.models.declaration import Model
from voidly_assets.models.hazard import BACKGROUND, AdditiveHazard
from voidly_assets.models.questions import ONSET_7DAY, SHUTDOWN_ONSET_7DAY
from voidly_assets.models.shrunk import Shrunk

ONSET_V1 = Model(
    "onset_v1",
    ONSET_7DAY,
    (INCIDENT_RECORD, EARLY_SIGNS, SPIKE_RISK),
    partial(Shrunk, penalty=600),
    "Past incidents, the calendar, the rate's noise, and early signs in categories and tools.",
    "onset",
)
SHUTDOWN_MOVING_AVERAGE = Model(
    "shutdown_moving_average",
    SHUTDOWN_ONSET_7DAY,
    (SHUTDOWN_AVERAGE,),
    Repeat,
    "The one-year moving average of each country's shutdown starts, up to the list's end.",
    "reference",
    role="tracked",
)
SHUTDOWN_PRIORS = {
    BACKGROUND: 0.001,
    "pace": 0.5,
    "steady_pace": 0.9,
    "active_months": 0.02,
    "recent_pace": 0.15,
    "record": 0.002,
    "record_list_age": 0.001,
    "region_activity": 0.006,
    "election_with_record": 0.08,
    "election_in_region_with_record": 0.12,
    "election_season": 0.005,
    "exam_season": 0.22,
    "anniversary": 0.05,
}
"""Starts a week for each unit of a feature, chosen on #KeepItOn before 2022. Each fit moves them."""
SHUTDOWN_ONSET_V1 = Model(
    "shutdown_onset_v1",
    SHUTDOWN_ONSET_7DAY,
    (SHUTDOWN_RECORD,),
    partial(AdditiveHazard, SHUTDOWN_PRIORS),
    "The pace of reported shutdowns, exam seasons, anniversaries, and election days.",
    "onset",
    variant_of=SHUTDOWN_MOVING_AVERAGE.name,
)
ONSET_MODELS = (ONSET_V1, SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1)
