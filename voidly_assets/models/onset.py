"""Forecasters of a start, which persistence cannot game."""

from voidly_assets.features.level import LEVEL
from voidly_assets.features.momentum import MOMENTUM
from voidly_assets.features.shutdowns import SHUTDOWN_RECORD
from voidly_assets.models.boosting import Boosted
from voidly_assets.models.declaration import Model
from voidly_assets.models.questions import ONSET_7DAY, SHUTDOWN_ONSET_7DAY

ONSET_V1 = Model("onset_v1", ONSET_7DAY, (LEVEL, MOMENTUM), Boosted, "Will an incident start?", "onset")
SHUTDOWN_ONSET_V1 = Model(
    "shutdown_onset_v1",
    SHUTDOWN_ONSET_7DAY,
    (SHUTDOWN_RECORD,),
    Boosted,
    "Will a listed shutdown start?",
    "onset",
)
ONSET_MODELS = (ONSET_V1, SHUTDOWN_ONSET_V1)
