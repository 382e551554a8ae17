"""Forecasters of a start, which persistence cannot game."""

from functools import partial

from voidly_assets.features.crossing import SPIKE_RISK
from voidly_assets.features.shutdowns import SHUTDOWN_AVERAGE, SHUTDOWN_RECORD
from voidly_assets.features.signs import EARLY_SIGNS
from voidly_assets.features.starts import INCIDENT_RECORD
from voidly_assets.models.baselines import Repeat
from voidly_assets.models.declaration import Model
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
    "The one-year moving average of each country's reported shutdown starts.",
    "reference",
    role="tracked",
)
SHUTDOWN_ONSET_V1 = Model(
    "shutdown_onset_v1",
    SHUTDOWN_ONSET_7DAY,
    (SHUTDOWN_RECORD,),
    partial(Shrunk, penalty=30),
    "The pace of reported shutdowns, their anniversaries and seasons, and election days.",
    "onset",
    variant_of=SHUTDOWN_MOVING_AVERAGE.name,
)
ONSET_MODELS = (ONSET_V1, SHUTDOWN_MOVING_AVERAGE, SHUTDOWN_ONSET_V1)
