"""Which countries' block rates move a few days after which others'."""

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import Fitted
from voidly_assets.features.history import Grid, History
from voidly_assets.features.windows import fits_in_force, refit_days, shaped
from voidly_assets.tables.features import LEAD_LAG_PAIRS

MAX_LAG = 7
LEADERS = 3
MIN_Z = 3.0
"""Standard errors that a correlation must clear, as hundreds of pairs are tried."""


def fit_lead_lag(history: History) -> pd.DataFrame:
    change, countries = history.rate.diff(), np.array(history.countries)
    pairs = []
    for day in refit_days(change):
        year = change.loc[:day].tail(365)
        if len(year) <= 4 * MAX_LAG:
            continue
        # Clipped, so that one shared outlier cannot make a pair.
        z = ((year - year.mean()) / year.std()).clip(-3, 3).fillna(0.0).to_numpy()
        z = z / np.maximum(np.linalg.norm(z, axis=0), 1e-9)
        by_lag = np.stack([z[lag:].T @ z[:-lag] for lag in range(1, MAX_LAG + 1)])
        best, lag = by_lag.max(axis=0), by_lag.argmax(axis=0) + 1
        np.fill_diagonal(best, 0.0)
        for follower, leaders in enumerate(np.argsort(-best, axis=1, kind="stable")[:, :LEADERS]):
            pairs += [
                (day, countries[follower], countries[leader], lag[follower, leader], best[follower, leader])
                for leader in leaders
                if best[follower, leader] * np.sqrt(len(z)) >= MIN_Z
            ]
    return pd.DataFrame(pairs, columns=LEAD_LAG_PAIRS.names)


def leader_features(history: History, pairs: pd.DataFrame) -> dict[str, Grid]:
    rate = history.rate
    # Padded at the top, so that a lag never reaches round to the last days.
    momentum, active = (
        np.pad(grid.fillna(0.0).to_numpy(), ((MAX_LAG, 0), (0, 0)))
        for grid in (rate.diff(3), history.in_incident)
    )
    mean, strongest, in_incident = np.zeros((3, *rate.shape))
    for rows, fit in fits_in_force(pairs, rate):
        follower, leader = (rate.columns.get_indexer(fit[side]) for side in ("country", "leader"))
        # The leader's day that the fitted lag ties to the follower's tomorrow.
        then = np.arange(rows.start, rows.stop)[:, None] + MAX_LAG + 1 - fit["lag"].to_numpy(int)
        weight = (fit["correlation"] / fit.groupby("country")["correlation"].transform("sum")).to_numpy()
        np.add.at(mean[rows].T, follower, (momentum[then, leader] * weight).T)
        np.maximum.at(strongest[rows].T, follower, momentum[then, leader].T)
        np.add.at(in_incident[rows].T, follower, (active[then, leader] * weight).T)
    return {
        "leader_momentum": shaped(mean, rate),
        "leader_momentum_max": shaped(strongest, rate),
        "leader_in_incident": shaped(in_incident, rate),
    }


LEAD_LAG = Fitted(LEAD_LAG_PAIRS, fit_lead_lag)
