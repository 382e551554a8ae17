"""A signal as features: its level, and its surge over the country's own past, as known on each day."""

from functools import cache, partial

import numpy as np
import pandas as pd

from voidly_assets.countries import country_codes
from voidly_assets.errors import Skipped
from voidly_assets.evidence.signals import as_published
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import DAY, Grid, History, to_grid
from voidly_assets.features.windows import trailing
from voidly_assets.tables.evidence import SIGNALS

MIN_HOLD_DAYS = 7
"""A value stands for twice the gap since the one before, and at least for this long."""
PAST_DAYS, MIN_PAST_DAYS = 365, 28
RECENT_DAYS = 7
"""Left out of the past, so that a surge is not measured against itself."""
WORLD_COUNTRIES = 20
"""With this many, what moves their median is taken for a change in the source, such as a short week."""
MOST_SURGE = 5.0


def known_values(history: History, name: str) -> Grid:
    """The newest value that was known on each day, for every country."""
    signals = history.read(SIGNALS)
    if (rows := as_published(signals[signals["name"] == name])).empty:
        names = ", ".join(sorted(signals["name"].unique())) or "none: put a file in signals/"
        raise Skipped(f"no signal named {name} is known by {history.as_of:%F}. Those known are {names}")
    days = pd.date_range(rows["known_at"].min(), history.as_of, unit="us")
    # A revision has the gap of the day that it revises.
    gap = (rows.groupby("country")["day"].diff() / DAY).replace(0, np.nan).groupby(rows["country"]).ffill()
    rows = rows.assign(last=(rows["known_at"] - days[0]) / DAY + np.fmax(2 * gap, MIN_HOLD_DAYS))
    value, last = (to_grid(rows, c, days, country_codes(), "known_at").ffill() for c in ("value", "last"))
    return value.where(last.ge(np.arange(len(days)), axis=0))


def _features(name: str, history: History) -> dict[str, Grid]:
    # Like a logarithm for counts, but it also takes zeros and negative numbers.
    level = np.arcsinh(known_values(history, name))
    past = trailing(level.shift(RECENT_DAYS), PAST_DAYS, least=MIN_PAST_DAYS)
    rise = level - past.mean()
    rise = rise.sub(rise.median(axis=1).where(rise.count(axis=1) >= WORLD_COUNTRIES, 0), axis=0)
    # After a flat past, any change is the largest surge, and none is none.
    surge = (rise / past.std()).mask(rise.abs() <= 1e-9 * level.abs(), 0).clip(-MOST_SURGE, MOST_SURGE)
    return {f"{name}_level": level, f"{name}_surge": surge}


@cache  # Models that name the same signal share one asset.
def signal(name: str) -> FeatureSet:
    doc = f"The signal `{name}` as known on each day: its level, and its surge over the country's past year."
    return FeatureSet(f"signal_{name}", partial(_features, name), doc, ("watched_countries", SIGNALS.name))
