"""Loading what several stages share."""

from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from voidly_assets.features.history import History
from voidly_assets.models.declaration import Model
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables import evidence, incidents, tables_in
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LABELS, MODEL_RUNS, PREDICTIONS, SPLITS, SUPERSEDED_LABELS

HISTORY_TABLES = (*tables_in(evidence), *tables_in(incidents), WATCHED_COUNTRIES)


def load_history(run: Run) -> History:
    """Steps in one process share it, and all that it has derived, until any of its tables is rewritten."""
    written = (path.stat() for table in HISTORY_TABLES for path in run.store.files(table))
    return _history(
        run.store,
        run.as_of,
        run.settings.model_dump_json(),
        tuple((s.st_ino, s.st_ctime_ns) for s in written),
    )


@lru_cache(maxsize=1)
def _history(store: Store, as_of: date, settings: str, _written: object) -> History:
    countries = tuple(store.read(WATCHED_COUNTRIES)["country"])
    day = pd.Timestamp(as_of).as_unit("us")
    return History(cache(store.read), day, countries, Settings.model_validate_json(settings))


def baselines_part(target: Target) -> str:
    return f"baselines.{target.name}"


def scored(run: Run, models: Iterable[Model]) -> list[Model]:
    return [m for m in models if (run.store.read(MODEL_RUNS, m.name)["status"] == "scored").all()]


def load_labels(run: Run, target: str) -> pd.DataFrame:
    """Today's, then those that they superseded."""
    today = run.store.read(LABELS, target).assign(superseded_at=np.datetime64("NaT", "us"))
    return pd.concat([today, run.store.read(SUPERSEDED_LABELS, target)], ignore_index=True)


def load_splits(run: Run, target: Target) -> pd.DataFrame:
    splits = run.store.read(SPLITS)
    return splits[splits["target"] == target.name]


def load_predictions(run: Run, target: Target, models: Iterable[str]) -> dict[str, pd.DataFrame]:
    """Those of `models` that have any, in order, then the baselines'."""
    found = {name: run.store.read(PREDICTIONS, name) for name in models}
    baselines = run.store.read(PREDICTIONS, baselines_part(target)).groupby("model", sort=False)
    return {name: rows for name, rows in (*found.items(), *baselines) if len(rows)}
