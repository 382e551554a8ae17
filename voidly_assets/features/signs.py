"""Early signs that a country's total hides: in site categories, and in circumvention tools."""

import numpy as np

from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.ewma import ewma
from voidly_assets.features.history import Grid, History
from voidly_assets.features.spikes import RATE_INPUTS, find_spikes
from voidly_assets.features.windows import shaped, trailing

TOOLS = ("tor", "psiphon")
"""The circumvention tests that are run widely and seldom break."""
CLEAR_RISE = 0.02


def _category_signs(history: History) -> dict[str, Grid]:
    rate, margin = history.rate, find_spikes(history).margin
    level, zero = ewma(rate, 5), shaped(0.0, rate)
    total = expected = rising = weights = zero
    steepest = shaped(np.nan, rate)
    for counts in history.series("category").values():
        measured, blocked = (count.fillna(0.0) for count in counts)
        # A rarely tested category is taken to be like the country.
        usual = ((trailing(blocked, 28).sum() + 5 * level) / (trailing(measured, 28).sum() + 5)).shift(1)
        lately = trailing(measured, 3).sum()
        rise = (trailing(blocked, 3).sum() - lately * usual.shift(2)) / (lately + 30)
        total, expected = total + measured, expected + measured * usual
        rising, weights = rising + (rise > CLEAR_RISE) * np.sqrt(lately), weights + np.sqrt(lately)
        steepest = np.fmax(steepest, rise.where(lately > 0))
    # What the day's choice of sites alone adds to the rate.
    mix = (expected / total - trailing(rate, 28).mean().shift(1)).where(rate.notna())
    return {
        "category_share_rising": rising / weights,
        "category_steepest_rise": np.log(steepest.clip(lower=0) + 0.01),
        "category_usual_steepest_rise": np.log(ewma(steepest.clip(lower=0), 30) + 0.01),
        "category_mix": ewma(mix, 2) / margin,
        "category_mix_noise": np.log(ewma(mix.abs(), 10) / margin + 0.005),
    }


def _tool_signs(history: History) -> dict[str, Grid]:
    measured = blocked = shaped(0.0, history.rate)
    for name, (its_measured, its_blocked) in history.series("test").items():
        if name in TOOLS:
            measured, blocked = measured + its_measured.fillna(0.0), blocked + its_blocked.fillna(0.0)
    month = trailing(measured, 28).sum()
    usual = trailing(blocked, 28).sum() / month
    rise = (trailing(blocked, 3).sum() - usual * trailing(measured, 3).sum()) / (
        trailing(measured, 3).sum() + 10
    )
    use, web = np.log(measured + 5).where(month > 0), np.log(history.measured.fillna(0.0) + 30)
    surge = ewma(use, 1) - ewma(use, 20)
    return {
        # A rise in every country is a fault of the test.
        "tool_rise": rise.sub(rise.median(axis=1), axis=0),
        "tool_surge": surge,
        "tool_surge_beyond_web": surge - 0.8 * (ewma(web, 1) - ewma(web, 20)),
        "tool_web_per_run": ewma(web - use, 7),
    }


def early_signs(history: History) -> dict[str, Grid]:
    return _category_signs(history) | _tool_signs(history)


EARLY_SIGNS = FeatureSet(
    "early_signs",
    early_signs,
    "Rises in single site categories, the mix of sites tested, and the use and blocking of Tor and Psiphon.",
    (*RATE_INPUTS, "series_day"),
)
