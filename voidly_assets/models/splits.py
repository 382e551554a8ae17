"""Forward folds. The gap between training and test follows from each label's `known_at`."""

from itertools import pairwise

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.history import DAY
from voidly_assets.models.targets import Target, in_force
from voidly_assets.settings.forecast import BacktestSettings
from voidly_assets.tables.forecast import SPLITS

WARM_UP = 0
"""The fold before the first. It is not scored; its predictions choose the first threshold."""
EDITION_GAP = 300 * DAY
SHORTEST_FOLD = 7 * DAY
"""Fewer days than this stay with the fold before."""


def _calendar_starts(first: pd.Timestamp, last: pd.Timestamp, days: int) -> list[pd.Timestamp]:
    """Multiples of `days` since 1970, so that new days move no fold: only the newest grows."""
    first = first.ceil(days * DAY)
    return list(pd.date_range(first, max(first, last - SHORTEST_FOLD + DAY), freq=days * DAY))


def _rolling_starts(
    first: pd.Timestamp, last: pd.Timestamp, settings: BacktestSettings, short_days: int
) -> list[pd.Timestamp]:
    """The whole folds that the settings ask for, and the growing one. With less history, short ones."""
    starts = _calendar_starts(first, last, settings.fold_days)
    span = settings.folds * settings.fold_days * DAY
    if far_enough := [start for start in starts if start + span <= last + DAY]:
        return [start for start in starts if start >= far_enough[-1]]
    return _calendar_starts(first, last, short_days)


def _with_warm_up(starts: list[pd.Timestamp], last: pd.Timestamp, training: int) -> list[pd.Timestamp]:
    length = [*starts, last + DAY][1] - starts[0]
    return [starts[0] - min(length, training // 2 * DAY), *starts]


def _holdout_warm_up(start: pd.Timestamp, earliest: pd.Timestamp, days: int) -> tuple[pd.Timestamp, ...]:
    """It ends on a multiple of half its length, so it stays put for weeks while the holdout moves on."""
    stop = start.floor(max(days // 2, 1) * DAY)
    return max(stop, earliest) - days * DAY, stop


def _edition_starts(labelled: pd.DataFrame, settings: BacktestSettings) -> list[pd.Timestamp]:
    """With the warm-up, where labels come about once a year: a refit between editions would learn nothing."""
    editions, last = pd.DatetimeIndex(labelled["known_at"].unique()).sort_values(), labelled["day"].max()
    if not pd.Series(editions).diff().median() > EDITION_GAP:
        return []
    first = max(pd.Timestamp(last.year - settings.edition_years + 1, 1, 1), editions[0])
    # The warm-up reaches back an edition further, or none of its labels would be known in time.
    warm_up = editions[editions <= first][-2:][0]
    return [warm_up, first, *editions[(editions > first) & (editions <= last)]]


def forward_splits(target: Target, labels: pd.DataFrame, settings: BacktestSettings) -> pd.DataFrame:
    labelled = labels.loc[labels["y"].notna(), ["day", "known_at", "superseded_at", "y"]]
    holdout, training = (
        (settings.hourly_holdout_days, settings.hourly_min_training_days)
        if target.hourly
        else (settings.holdout_days, settings.min_training_days)
    )
    first, last = labelled["known_at"].min() + (training - 1) * DAY, labelled["day"].max()
    holdout_start = last - (holdout - 1) * DAY
    if not first <= holdout_start:
        raise Skipped(
            f"{target.name} has labels on {labelled['day'].nunique()} days; it needs {training} to train on, "
            f"time for them to become known, and {holdout} to test on"
        )
    rolling = _rolling_starts(first, last, settings, min(settings.short_fold_days, holdout))
    rolling = _edition_starts(labelled, settings) or _with_warm_up(rolling, last, training)
    plans = {
        "holdout": [
            _holdout_warm_up(holdout_start, first, min(holdout, training // 2)),
            (holdout_start, last + DAY),
        ],
        "rolling": list(pairwise([*rolling, last + DAY])),
    }
    folds, day, y = [], labelled["day"].to_numpy(), labelled["y"].to_numpy()
    is_current = labelled["superseded_at"].isna().to_numpy()
    for protocol, windows in plans.items():
        for fold, (start, stop) in enumerate(windows):
            train = day[in_force(labelled, start)]
            test = y[is_current & (day >= start.to_datetime64()) & (day < stop.to_datetime64())]
            if len(train) and len(test):
                counts = (len(train), len(test), test.sum())
                folds.append((target.name, protocol, fold, start, stop - DAY, train.max(), *counts))
    return pd.DataFrame(folds, columns=SPLITS.names)
