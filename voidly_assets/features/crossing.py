"""The chance that a rate crosses its spike threshold, most of whose window is already known today."""

from dataclasses import dataclass

import numpy as np

from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.ewma import ewma
from voidly_assets.features.history import Grid, History
from voidly_assets.features.spikes import RATE_INPUTS, find_spikes
from voidly_assets.features.windows import steps_since, trailing

LEADS = range(1, 8)
PERSISTENCE = 0.75
"""The share of today's departure from the usual level that is left a day later."""
CALM_VARIANCE = 0.6
"""Days that are no spike vary less than days at large, and only a first spike matters."""
LEAST_CHANCE = 0.003


@dataclass(frozen=True)
class Threshold:
    mean: Grid
    margin: Grid

    @property
    def rate(self) -> Grid:
        return self.mean + self.margin


def thresholds_ahead(history: History) -> list[Threshold]:
    """For each coming day: the known days that stay in its window, topped up with days like the latest."""
    rule, rate = history.settings.targets, history.rate
    level = ewma(rate, 5)
    noise = ewma((rate - level.shift(1)) ** 2, 14).fillna(0.0)
    thresholds = []
    for unseen in (lead - 1 for lead in LEADS):
        staying = trailing(rate, max(rule.spike_window_days - unseen, 1))
        seen, seen_mean, seen_variance = staying.count(), staying.mean(), staying.var(ddof=0)
        mean = (seen * seen_mean + unseen * level) / (seen + unseen)
        squares = seen * (seen_variance + (seen_mean - mean) ** 2)
        squares += unseen * (CALM_VARIANCE * np.minimum(noise, seen_variance) + (level - mean) ** 2)
        deviation = np.sqrt(squares / (seen + unseen - 1).clip(lower=1))
        thresholds.append(
            Threshold(mean, (rule.spike_deviations * deviation).clip(lower=rule.spike_min_rise))
        )
    return thresholds


def _stretched(rate: Grid) -> Grid:
    """Softened log-odds, on which noise depends little on the level."""
    return np.log((rate + 0.02) / (1.02 - rate.clip(upper=1)))


def _noise(size: Grid, half_life: int) -> Grid:
    """A scale for `_tail` from absolute errors, above zero even where the rate has never moved."""
    return 1.1 * ewma(size, half_life) + 0.02


def _tail(x: Grid) -> Grid:
    """Of Student's t with four degrees of freedom."""
    from scipy.special import stdtr

    return stdtr(4, -x)


def _log_odds_of_any(gaps: list[Grid], noise: Grid) -> Grid:
    spared = np.exp(sum(np.log1p(-_tail(gap / noise)) for gap in gaps))
    return np.log((1 - spared + LEAST_CHANCE) / (spared + LEAST_CHANCE))


def _with_own_memory(value: Grid, usual: Grid, bars: list[Grid]) -> Grid:
    """As a first-order autoregression with the country's own coefficient."""
    departure = value - ewma(value, 20).shift(1)
    together, alone = (ewma((departure * departure.shift(n)).clip(-1, 1), 45) for n in (1, 0))
    memory = (together / (alone + 0.002)).clip(0, 0.9)
    gaps = [
        (bar - usual - (value.ffill() - usual) * memory**lead)
        / np.sqrt((1 - memory ** (2 * lead)) / (1 - memory**2))
        for lead, bar in zip(LEADS, bars, strict=True)
    ]
    return _log_odds_of_any(gaps, _noise((departure - memory * departure.shift(1)).abs(), 20))


def _crossing(history: History, thresholds: list[Threshold]) -> dict[str, Grid]:
    value, measured = _stretched(history.rate), history.measured
    # A thinly measured day says less about tomorrow.
    weight = (measured / (measured + trailing(measured, 28).median())).where(value.notna())
    now, usual, settled = (ewma(value * weight, days) / ewma(weight, days) for days in (1, 10, 20))
    bars = [_stretched(threshold.rate) for threshold in thresholds]
    gaps = [bar - usual - (now - usual) * PERSISTENCE**lead for lead, bar in zip(LEADS, bars, strict=True)]
    surprise = value - trailing(value, 15).median().shift(1)
    recent, upward = _noise(surprise.abs(), 7), surprise.clip(lower=0)
    return {
        "crossing_recent_noise": _log_odds_of_any(gaps, recent),
        "crossing_lasting_noise": _log_odds_of_any(gaps, _noise(surprise.abs(), 60)),
        "crossing_upward_noise": _log_odds_of_any(gaps, ewma(upward, 10) + _noise(upward, 60)),
        "crossing_own_memory": _with_own_memory(value, settled, bars),
        "crossing_tomorrow": _tail(gaps[0] / recent),
    }


def spike_risk_features(history: History) -> dict[str, Grid]:
    rate, spikes, thresholds = history.rate, find_spikes(history), thresholds_ahead(history)
    midweek = thresholds[len(thresholds) // 2]
    surprise = (rate - trailing(rate, 15).median().shift(1)).clip(-0.15, 0.15)
    volume, thinness = np.log(history.measured.fillna(0.0) + 30), (1 / history.measured).where(rate.notna())
    level = ewma(rate, 5)

    def in_margins(size: Grid) -> Grid:
        return np.log(size / midweek.margin + 0.01)

    return {
        **_crossing(history, thresholds),
        **{f"distance_level{n}": (ewma(rate, n) - midweek.rate) / midweek.margin for n in (1, 7, 60)},
        "distance_margin": np.log(midweek.margin),
        "distance_margin_vs_usual": np.log(midweek.margin / ewma(midweek.margin, 60)),
        "distance_threshold_change": np.log(thresholds[-1].rate / thresholds[0].rate),
        **{f"noise_upward{n}": in_margins(ewma(surprise.clip(lower=0), n)) for n in (3, 30)},
        "noise_day_to_day": in_margins(ewma(rate.diff().abs(), 10)),
        "noise_highest90": in_margins(trailing(rate, 90).max() - trailing(rate, 90).median()),
        "record_spike_share": np.log(ewma(spikes.happened, 60) + 0.005),
        "record_days_since_spike": np.log1p(steps_since(spikes.happened).clip(upper=90)),
        "sampling_binomial": in_margins(np.sqrt(ewma(thinness, 3) * (level + 0.005) * (1 - level))),
        "sampling_overdispersed": in_margins(np.sqrt(ewma(surprise**2 / thinness, 40) * ewma(thinness, 5))),
        "volume_usual": ewma(volume, 10),
        "volume_shift": ewma(volume, 1) - ewma(volume, 10),
    }


SPIKE_RISK = FeatureSet(
    "spike_risk",
    spike_risk_features,
    "The chance of crossing the spike threshold, and the noise and volumes behind it.",
    RATE_INPUTS,
)
