"""Forward folds. The gap between training and test follows from each label's `known_at`."""

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.history import DAY
from voidly_assets.models.targets import Target, current, in_force
from voidly_assets.settings.forecast import BacktestSettings
from voidly_assets.tables.forecast import SPLITS

WARM_UP = 0
"""The fold before the first. It is not scored; its predictions choose the first threshold."""


def training_rows(rows: pd.DataFrame, day: pd.Timestamp) -> pd.DataFrame:
    """The labelled rows as they could be known on `day`."""
    return rows[in_force(rows, day) & rows["y"].notna()]


def held_out_rows(rows: pd.DataFrame, start: pd.Timestamp, end: pd.Timestamp) -> pd.DataFrame:
    return current(rows[rows["day"].between(start, end) & rows["y"].notna()])


def forward_splits(target: Target, labels: pd.DataFrame, settings: BacktestSettings) -> pd.DataFrame:
    labelled = labels.loc[labels["y"].notna(), ["day", "known_at", "superseded_at", "y"]]
    holdout, training = (
        (settings.hourly_holdout_days, settings.hourly_min_training_days)
        if target.hourly
        else (settings.holdout_days, settings.min_training_days)
    )
    last = labelled["day"].max()
    spare = (last - labelled["known_at"].min()).days - training + 2 if len(labelled) else 0
    if spare < holdout:
        raise Skipped(
            f"{target.name} has labels on {labelled['day'].nunique()} days; it needs {training} to train on, "
            f"time for them to become known, and {holdout} to test on"
        )
    plans = {"holdout": (1, holdout), "rolling": (settings.folds, settings.fold_days)}
    if spare < settings.folds * settings.fold_days:
        length = min(settings.short_fold_days, holdout)
        plans["rolling"] = (spare // length, length)
    folds = []
    for protocol, (count, length) in plans.items():
        starts = [last - ((count - fold) * length - 1) * DAY for fold in range(count)]
        warm_up = (starts[0] - min(length, training // 2) * DAY, starts[0] - DAY)
        for fold, (start, end) in enumerate([warm_up, *((s, s + (length - 1) * DAY) for s in starts)]):
            train, test = training_rows(labelled, start), held_out_rows(labelled, start, end)
            if len(train) and len(test):
                counts = (len(train), len(test), test["y"].sum())
                folds.append((target.name, protocol, fold, start, end, train["day"].max(), *counts))
    return pd.DataFrame(folds, columns=SPLITS.names)
