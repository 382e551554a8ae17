"""A model's alerts as someone on call would count them: by event, not by row."""

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY


def alert_scorecard(rows: pd.DataFrame, horizon: int) -> dict[str, float]:
    """An event is a label turning from 0 to 1: it lies `horizon` days after that row, and is caught by
    an alert on any of those days."""
    alert = rows["p"] >= rows["threshold"]
    calm_before = rows.loc[rows["y"] == 0, ["country", "day"]].assign(day=lambda r: r["day"] + DAY)
    events = rows.loc[rows["y"] == 1, ["country", "day"]].merge(calm_before).sort_values("day")
    alerts = (
        rows.loc[alert & (rows["y"] == 1), ["country", "day"]]
        .assign(raised=lambda r: r["day"])
        .sort_values("day")
    )
    first = pd.merge_asof(
        events, alerts, on="day", by="country", direction="forward", tolerance=(horizon - 1) * DAY
    )
    lead = (horizon - (first["raised"] - first["day"]) / DAY).dropna()
    return {
        "events": len(events),
        "events_caught": len(lead),
        "median_lead_days": lead.median(),
        "alerts": alert.sum(),
        "false_alarm_share": 1 - rows.loc[alert, "y"].mean() if alert.any() else np.nan,
    }
