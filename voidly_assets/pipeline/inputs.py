"""Loading what several stages share."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.features.history import History
from voidly_assets.models.declaration import Model
from voidly_assets.models.folds import select
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.step import Run
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import (
    FITS_IN_USE,
    LABELS,
    MODEL_RUNS,
    PREDICTIONS,
    SPLITS,
    SUPERSEDED_LABELS,
)

DEFINING = ("evidence", "watch", "detector", "targets")
"""The groups of settings that features and labels may read."""


def load_history(run: Run) -> History:
    countries = tuple(run.store.read(WATCHED_COUNTRIES)["country"])
    return History(cache(run.store.read), pd.Timestamp(run.as_of).as_unit("us"), countries, run.settings)


def baselines_part(target: Target) -> str:
    return f"baselines.{target.name}"


def scored_names(run: Run) -> set[str]:
    """Of the models whose last training went well."""
    return {row["model"] for row in run.store.rows(MODEL_RUNS) if row["status"] == "scored"}


def scored(run: Run, models: Iterable[Model]) -> list[Model]:
    names = scored_names(run)
    return [model for model in models if model.name in names]


def fits_in_use(run: Run) -> dict[str, dict[str, Any]]:
    """By model."""
    return {row["model"]: row for row in run.store.rows(FITS_IN_USE)}


def load_labels(run: Run, target: str) -> pd.DataFrame:
    """Today's, then those that they superseded."""
    read = partial(run.store.read, part=target, categories=["target"])
    today, superseded = read(LABELS).assign(superseded_at=np.datetime64("NaT", "us")), read(SUPERSEDED_LABELS)
    return pd.concat([today, superseded], ignore_index=True) if len(superseded) else today


def load_splits(run: Run, target: Target) -> pd.DataFrame:
    splits = run.store.read(SPLITS)
    return splits[splits["target"] == target.name]


def load_predictions(run: Run, target: Target, models: Iterable[str]) -> dict[str, pd.DataFrame]:
    """Those of `models` that have any, in order, then the baselines'."""
    read = partial(run.store.read, PREDICTIONS, categories=("model", "target", "protocol"))
    found, baselines = {name: read(name) for name in models}, read(baselines_part(target))
    found |= {name: select(baselines, baselines["model"] == name) for name in baselines["model"].unique()}
    return {name: rows for name, rows in found.items() if len(rows)}
