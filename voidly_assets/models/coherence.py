"""One question has one answer: every other figure about incidents bends to the 7-day champion's."""

import numpy as np
import pandas as pd

from voidly_assets.models.questions import INCIDENT_7DAY

WITHIN_THE_WEEK = ("incident_1day", "state_1day", "state_7day", "onset_7day", "still_active_7day")
"""Events that cannot happen unless an incident is active, or open, in the next 7 days."""
MONTH, TOMORROW = "incident_30day", "incident_1day"
SAME_QUESTION = "forecast_7d"


def reconciled(latest: pd.DataFrame, week: pd.Series) -> pd.DataFrame:
    """`latest` holds each model's `own_p`, and `week` the answer to the 7-day question by country."""
    own, target, answer = latest["own_p"], latest["target"], latest["country"].map(week)
    p = own.mask(target.isin(WITHIN_THE_WEEK), np.fmin(own, answer))
    p = p.mask(target == MONTH, np.fmax(own, answer))
    p = p.mask((target == INCIDENT_7DAY.name) & (latest["model"] == SAME_QUESTION), answer.fillna(own))
    rows = latest.assign(p=p)
    p = p.mask(target == "state_1day", latest["country"].map(_of(rows, TOMORROW)).fillna(p))
    return rows.assign(p=p.mask(target == "state_30day", np.fmin(p, latest["country"].map(_of(rows, MONTH)))))


def reconciled_paths(paths: pd.DataFrame, latest: pd.DataFrame, week: pd.Series) -> pd.DataFrame:
    """No day is likelier than a span that holds it, and a week's days together reach the week's chance."""
    country, lead = paths["country"], paths["lead"]
    answer, in_week = country.map(week), lead <= 7
    p = np.fmin(paths["p"], answer.where(in_week, country.map(_of(latest, MONTH))))
    p = p.mask(lead == 1, country.map(_of(latest, TOMORROW)).fillna(p))
    short = (answer - (p * in_week).groupby(country).transform("sum")).clip(lower=0).fillna(0.0)
    # Days 1 and 7 are forecasts in their own right, so the five between make up any shortfall.
    p = p + lead.between(2, 6) * short / 5
    band = {end: (paths[end] * p / paths["p"]).fillna(p).clip(0, 1) for end in ("lower", "upper")}
    return paths.assign(p=p, **band)


def _of(latest: pd.DataFrame, target: str) -> pd.Series:
    return latest[latest["target"] == target].groupby("country")["p"].first()
