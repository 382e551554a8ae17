"""Our own spike forecaster."""

from functools import partial

from voidly_assets.features.crossing import SPIKE_RISK
from voidly_assets.features.signs import EARLY_SIGNS
from voidly_assets.models.declaration import Model
from voidly_assets.models.questions import SPIKE_7DAY
from voidly_assets.models.shrunk import ShrunkOnExcess

SPIKE_V2 = Model(
    "spike_v2",
    SPIKE_7DAY,
    (SPIKE_RISK, EARLY_SIGNS),
    partial(ShrunkOnExcess, penalty=600),
    "The chance of crossing the spike threshold, with early signs, learned from near misses too.",
    "spike",
    variant_of="honest_forecast",
)
