"""What a record of starts and an election calendar say about the coming week."""

import numpy as np
import pandas as pd

from voidly_assets.features.contagion import CHAIN, chain_features
from voidly_assets.features.declaration import DAILY_INPUTS, FeatureSet
from voidly_assets.features.ewma import ewma
from voidly_assets.features.history import DAY, Grid, History
from voidly_assets.features.windows import days_to_events, shaped, steps_since

YEAR = 365.25
YEARS_REMEMBERED = 6
YEARLY_FADE = 0.7
MIDWEEK = 4
"""Days from a forecast to the middle of its week."""
PACE_FLOORS = {30: 0.03, 120: 0.01, 365: 0.005}
"""By half-life: starts a week that are assumed anyway. A short silence proves less than a long one."""


def anniversaries(
    starts: pd.DataFrame, like: Grid, blur_days: int, coverage: pd.Series | None = None
) -> Grid:
    """Roughly the share of past years with a start in the coming week, give or take `blur_days`.

    `coverage` says when each day of the record became known; a year counts only from then.
    """
    starts, offsets = (
        starts[starts["country"].isin(like.columns)],
        np.arange(-3 * blur_days, 3 * blur_days + 1),
    )
    began, known = (
        ((starts[c] - like.index[0]) // DAY).to_numpy(int)[:, None] for c in ("start_day", "known_at")
    )
    country, closeness = (
        like.columns.get_indexer(starts["country"]),
        np.exp(-((offsets / blur_days) ** 2) / 2),
    )
    known_at = like.index.to_series() if coverage is None else coverage
    hits, years = np.zeros(like.shape), np.full(len(like), 0.3)
    for ago in range(1, YEARS_REMEMBERED + 1):
        shift, near = round(ago * YEAR) - MIDWEEK, np.zeros(like.shape)
        day = began + shift + offsets
        start, offset = np.nonzero((day >= np.maximum(known, shift)) & (day < len(like)))
        np.add.at(near, (day[start, offset], country[start]), closeness[offset])
        hits += YEARLY_FADE**ago * near.clip(max=1)
        years += YEARLY_FADE**ago * (known_at.reindex(like.index - shift * DAY).to_numpy() <= like.index)
    return shaped(hits / years[:, None], like)


def start_features(starts: pd.DataFrame, known: Grid, elections: pd.DataFrame) -> dict[str, Grid]:
    """`known` has each of `starts` on the day that it became known."""
    until, since = days_to_events(elections, known)
    return {
        **{f"pace{n}": np.log(7 * ewma(known, n) + floor) for n, floor in PACE_FLOORS.items()},
        "anniversary": anniversaries(starts, known, 3),
        # Exams keep their season but move by a week or two.
        "anniversary_season": anniversaries(starts, known, 7),
        # Blocks often begin on the eve of a vote.
        "election_this_week": until <= 8,
        "election_season": np.minimum(until, since) <= 21,
    }


def incident_features(history: History, chain: pd.DataFrame) -> dict[str, Grid]:
    record = start_features(history.open_spells, history.new_incidents, history.elections)
    return {
        **record,
        "election_where_incidents_happen": record["election_this_week"]
        * ewma(history.new_incidents, 365) ** 0.5,
        "pace_days_calm": np.log1p(steps_since(history.in_incident)),
        **chain_features(history, chain),
    }


INCIDENT_RECORD = FeatureSet(
    "incident_record",
    incident_features,
    "Each country's detected incidents, their anniversaries, the election calendar and incidents elsewhere.",
    (*DAILY_INPUTS, "elections"),
    (CHAIN,),
)
