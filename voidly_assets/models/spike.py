"""Our own spike forecaster."""

from voidly_assets.features.spikes import WITHIN_COUNTRY
from voidly_assets.models.boosting import Boosted
from voidly_assets.models.declaration import Model
from voidly_assets.models.questions import SPIKE_7DAY

SPIKE_V2 = Model(
    "spike_v2",
    SPIKE_7DAY,
    (WITHIN_COUNTRY,),
    Boosted,
    "Our spike forecaster.",
    "spike",
    variant_of="honest_forecast",
)
