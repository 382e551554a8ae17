"""Thresholds of the blocking levels and the incident detector."""

from pydantic import Field, PositiveFloat, PositiveInt

from voidly_assets.settings.forecast import Share
from voidly_assets.settings.section import Section


class DetectorSettings(Section):
    baseline_days: int = Field(default=28, ge=7)
    """How far back a series' usual rate and a country's usual volume look."""
    min_history_days: int = Field(default=4, ge=2, le=7)
    """Days of evidence that a series or country needs before it is judged."""
    min_measurements: PositiveInt = 10
    """Measurements that a series needs on a day to be judged."""
    min_rise: Share = 0.075
    """How far above its usual rate a series must be to raise an alarm."""
    deviations: PositiveFloat = 3.0
    """The same, in standard deviations of its noise, for totals, domains and the usual targets."""
    other_deviations: PositiveFloat = 5.0
    """The same for any other category or test, where a rise is more often a broken site or probe."""
    usual_targets: tuple[str, ...] = (
        *("GRP", "COMT", "MMED", "NEWS", "POLR", "HUMR", "ANON"),
        *("whatsapp", "telegram", "signal", "facebook_messenger"),
    )
    """Site categories and tests that censors go for in a crisis. Only these, and domains, make incidents."""
    one_day_rise: Share = 0.25
    """A rise that needs no second alarm, if it also has twice the deviations."""
    min_excess: PositiveInt = 100
    """Blocked measurements beyond the usual that make a rise an incident without a second witness."""
    surge: float = Field(default=2.0, gt=1)
    """Times its usual volume at which a country's volunteers are plainly reacting to something."""
    record_years: PositiveInt = 5
    """For how long a listed shutdown counts as a record of censoring."""
    settle_days: int = Field(default=3, ge=2, le=7)
    """Two alarms within this many days count as repeated, and this many days without a sign are an end."""
    max_days: int = Field(default=28, ge=7)
    """Days after which a block that stays is standing blocking, and its incident ends."""
    min_countries: int = Field(default=4, ge=2)
    """Countries that must rise together before it can be a worldwide fault."""
    worldwide_share: Share = 0.25
    """Share of the other countries whose rising or falling silent together is a measurement fault."""
    busy_measurements: PositiveInt = 100
    """Measurements that a country must have had on every recent day for its silence to count."""
    dependable_days: int = Field(default=56, ge=7)
    """How many days count as recent there."""
    very_busy_measurements: PositiveInt = 2000
    """With this many on three recent days in four, its silence counts even soon after another gap."""
    silent_share: Share = 0.02
    """Share of its usual volume at or below which a country is silent."""
    max_blackout_days: PositiveInt = 7
    """Days after which silence is taken as missing data rather than a blackout."""
    match_days: PositiveInt = 3
    """How far from a listed shutdown's start a detected incident may start and still match it."""
    level_half_life_days: PositiveInt = 42
    """Age at which a day counts half in the blocking levels."""
    level_min_share: Share = 0.06
    """Share of a topic's tests, beyond false anomalies, that must be blocked for it to be named."""
