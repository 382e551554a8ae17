"""Loading what several stages share."""

from collections.abc import Iterable
from functools import cache

import pandas as pd

from voidly_assets.features.history import History
from voidly_assets.models.declaration import Model
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.step import Run
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import MODEL_RUNS, PREDICTIONS


def load_history(run: Run) -> History:
    countries = tuple(run.store.read(WATCHED_COUNTRIES)["country"])
    return History(cache(run.store.read), pd.Timestamp(run.as_of).as_unit("us"), countries, run.settings)


def baselines_part(target: Target) -> str:
    return f"baselines.{target.name}"


def scored(run: Run, models: Iterable[Model]) -> list[Model]:
    return [m for m in models if (run.store.read(MODEL_RUNS, m.name)["status"] == "scored").all()]


def load_predictions(run: Run, target: Target, models: Iterable[str]) -> dict[str, pd.DataFrame]:
    """Those of `models` that have any, in order, then the baselines'."""
    found = {name: run.store.read(PREDICTIONS, name) for name in models}
    baselines = run.store.read(PREDICTIONS, baselines_part(target)).groupby("model", sort=False)
    return {name: rows for name, rows in (*found.items(), *baselines) if len(rows)}
