"""How often an incident in one country has been followed by one in another."""

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet, Fitted
from voidly_assets.features.history import Grid, History
from voidly_assets.features.windows import fits_in_force, refit_days, shaped, trailing
from voidly_assets.tables.features import CONTAGION_CHAIN

PRIOR_TRIGGERS = 5
"""Shrinks pairs seen only a few times towards zero."""
TRIGGER_DAYS = 2


def fit_chain(history: History) -> pd.DataFrame:
    onsets, countries = history.new_incidents, np.array(history.countries)
    follows = {n: trailing(onsets, n).max().shift(-n).to_numpy() for n in (3, 7)}
    fits = [pd.DataFrame(columns=CONTAGION_CHAIN.names)]
    for day in refit_days(onsets):
        # Only triggers whose following week had passed by then.
        settled = slice(0, max(onsets.index.get_loc(day) - 6, 0))
        triggers = onsets.to_numpy()[settled]
        count = triggers.sum(axis=0)
        p3, p7 = (triggers.T @ follows[n][settled] / (count[:, None] + PRIOR_TRIGGERS) for n in (3, 7))
        np.fill_diagonal(p7, 0.0)
        a, b = np.nonzero(p7)
        values = (day, countries[a], countries[b], count[a], p3[a, b], p7[a, b])
        fits.append(pd.DataFrame(dict(zip(CONTAGION_CHAIN.names, values, strict=True))))
    return pd.concat(fits[1:] or fits, ignore_index=True)


def chain_features(history: History, chain: pd.DataFrame) -> dict[str, Grid]:
    """Noisy-OR over the countries whose incident began in the last 48 hours."""
    triggers = trailing(history.new_incidents, TRIGGER_DAYS).max()
    index, features = triggers.columns.get_indexer, {}
    for n in (3, 7):
        log_spared = np.zeros(triggers.shape)
        for rows, fit in fits_in_force(chain, triggers):
            pairs = np.zeros((triggers.shape[1],) * 2)
            pairs[index(fit["trigger"]), index(fit["country"])] = np.log1p(-fit[f"p{n}"])
            log_spared[rows] = triggers.to_numpy()[rows] @ pairs
        features[f"contagion_{n}day"] = shaped(-np.expm1(log_spared), triggers)
    return features


def watchlist_features(history: History, chain: pd.DataFrame) -> dict[str, Grid]:
    return {
        **chain_features(history, chain),
        "onsets_per_day": trailing(history.new_incidents, 365).mean(),
    }


CHAIN = Fitted(CONTAGION_CHAIN, fit_chain)
WATCHLIST = FeatureSet(
    "watchlist",
    watchlist_features,
    "The contagion watchlist, and how often the country has incidents anyway.",
    DAILY_INPUTS,
    (CHAIN,),
)
