"""Targets, splits, models and their evaluation."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from voidly_assets.countries import country_code
from voidly_assets.settings.section import Section

Share = Annotated[float, Field(gt=0, lt=1)]


class WatchSettings(Section):
    source: str = "ooni"
    """The source whose daily rate is forecast."""
    countries: tuple[Annotated[str, AfterValidator(country_code)], ...] = ()
    """Countries to forecast. Empty picks those that are measured well enough."""
    min_measurements: PositiveInt = 100
    """Measurements that make a day well measured."""
    min_share_of_days: Share = 0.88
    """Share of the source's days that must be well measured. A country that falls short stays 14 days."""


class TargetSettings(Section):
    spike_min_rise: Share = 0.05
    """How far above its trailing mean a rate must be to count as a spike."""
    spike_deviations: float = Field(default=2.0, gt=0)
    """The same, in trailing standard deviations."""
    spike_window_days: PositiveInt = 28
    """Days in that trailing window; half of them must have a rate."""
    curated_lag_days: NonNegativeInt = 30
    """Days after its start on which a listed shutdown is known, if its list has no `known_at` or editions."""
    platforms: tuple[str, ...] = ("whatsapp", "telegram", "signal", "facebook_messenger", "tor")
    """OONI tests that get a model each."""
    domains: tuple[str, ...] = (
        "twitter.com",
        "www.facebook.com",
        "www.youtube.com",
        "www.bbc.com",
        "www.wikipedia.org",
    )
    """Domains that get a model each, spelled as OONI does."""
    series_min_measurements: PositiveInt = 5
    """Measurements that a platform, domain or hour needs before it is judged."""
    series_blocked_share: Share = 0.5
    """Blocked share at which a platform or domain counts as blocked for the day."""
    method_share: Share = 0.05
    """Share of a day's measurements that a blocking method must account for to count as in use."""
    hourly_rise: Share = 0.25
    """How far above the previous week's rate an hour must be to count as disrupted."""
    hourly_signal_drop: Share = 0.5
    """Share of an IODA signal's weekly median whose loss counts as disrupted."""


class BacktestSettings(Section):
    holdout_days: PositiveInt = 60
    """Length of the holdout window."""
    folds: PositiveInt = 9
    """Whole rolling folds, where history allows. A newer one grows beside them."""
    fold_days: PositiveInt = 120
    """Length of each."""
    edition_years: PositiveInt = 4
    """Years that the rolling folds span instead where labels come in editions, with a refit at each."""
    short_fold_days: PositiveInt = 30
    """Fold length with less history."""
    min_training_days: PositiveInt = 120
    """Labelled days that the first fold trains on."""
    hourly_holdout_days: PositiveInt = 14
    """The holdout of hourly models, whose evidence spans weeks."""
    hourly_min_training_days: PositiveInt = 21
    """Their least training period."""
    draws: int = Field(default=1000, ge=100)
    """Bootstrap draws behind each interval."""
    block_days: PositiveInt = 14
    """Length of the time blocks that the bootstrap resamples."""
    placebo_draws: PositiveInt = 3
    """Shuffled worlds in the placebo."""
    placebo_days: PositiveInt = 240
    """The placebo refits the rolling folds that start within this many days of its last one."""
    seed: NonNegativeInt = 0
    """Seeds the shuffled split, the bootstrap and the placebo."""


class GateSettings(Section):
    policy: Literal["strict", "published"] = "strict"
    """Which verdict moves the champion."""
    f1_margin: float = 0.08
    """Published rule A: F1 needed above `predict_yesterday`."""
    forward_tolerance: float = 0.0
    """Published rule B: F1 that may be lost against the incumbent."""
    stratified_tolerance: float = 0.10
    """Published rule C: the same on the shuffled split."""
    interval: Share = 0.90
    """Level of every interval. The gate widens its own for each earlier try."""
    min_brier_skill: float = 0.0
    """What the lower end must exceed, for the skill over the incumbent and over the baseline."""
    min_positives: PositiveInt = 10
    """Separate events, or for a published rule rows of each class, below which a rule is undefined."""
    barely_beats_points: float = 5.0
    """Lift over `predict_yesterday` below which the benchmark flags a model."""
    few_positives: PositiveInt = 30
    """Positive rows below which the benchmark adds a caveat."""
