"""What raises an alert."""

from pydantic import Field, NonNegativeInt, PositiveInt

from voidly_assets.settings.section import Section


class AlertSettings(Section):
    """Without `urls`, which are secret: settings are recorded and shown. See `alerts.endpoints`."""

    recent_days: PositiveInt = 14
    """An incident that ended and was known longer ago than this is history, and raises no alert."""
    watchlist_top: NonNegativeInt = 10
    """Places that count as the top of the watchlist; 0 for no such alerts."""
    watchlist_absence_days: NonNegativeInt = 28
    """Days that a country must have been out of the top before its return raises an alert."""
    stale_days: PositiveInt = 3
    """Days that the measurements may trail yesterday before they are stale."""
    timeout_seconds: float = Field(default=10.0, gt=0, le=30)
    """Time allowed for sending one alert to one address. [Alerts](alerts.md) says how to set `urls`."""
