"""The placebo: the same labels, features and fits, in worlds where the order of days means nothing."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pandas as pd

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.metrics import Resample
from voidly_assets.evaluation.worlds import shuffled
from voidly_assets.features.history import DAY, History
from voidly_assets.models.backtest import assemble, backtest
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import WARM_UP
from voidly_assets.settings import Settings
from voidly_assets.tables.forecast import PLACEBO


def _recent_folds(splits: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    rolling = splits[(splits["protocol"] == "rolling") & (splits["fold"] != WARM_UP)]
    since = rolling["test_end"].max() - settings.backtest.placebo_days * DAY
    return rolling[(rolling["test_start"] > since) | (rolling["fold"] == rolling["fold"].max())]


def _figures(rows: pd.DataFrame, draws: int, settings: Settings) -> tuple[float, float, float]:
    y, p = rows["y"].to_numpy(float), rows["p"].to_numpy()
    resample = Resample.of(rows, draws, settings.backtest.block_days, settings.backtest.seed)
    within, lower, _ = metrics.interval(metrics.within_country_auc(y, p, resample), settings.gate.interval)
    return metrics.auc(y, p), within, lower


def _one_world(
    world: History, models: Sequence[Model], folds: Mapping[str, pd.DataFrame]
) -> Iterator[tuple[str, tuple[float, float, float]]]:
    labels = cache(lambda name: next(m.target for m in models if m.target.name == name).labels(world))
    features = cache(lambda feature_set: feature_set.rows(world))
    for model in models:
        try:
            data = assemble(model, labels(model.target.name), [features(f) for f in model.features])
            result = backtest(model, data, folds[model.target.name], ["rolling"])
            yield model.name, _figures(result.predictions, 0, world.settings)
        except Exception:  # No events are left, or a user's model cannot cope: either way, no placebo.
            yield model.name, (np.nan, np.nan, np.nan)


def run_placebo(
    history: History, models: Sequence[Model], predictions: Mapping[str, pd.DataFrame], splits: pd.DataFrame
) -> pd.DataFrame:
    settings, rows = history.settings, []
    folds = {str(name): _recent_folds(own, settings) for name, own in splits.groupby("target")}
    for model in models:
        own = predictions[model.name]
        own = own[(own["protocol"] == "rolling") & own["fold"].isin(folds[model.target.name]["fold"])]
        rows.append((model.name, 0, *_figures(own, settings.backtest.draws, settings)))
    for draw in range(1, settings.backtest.placebo_draws + 1):
        scores = _one_world(shuffled(history, settings.backtest.seed + draw), models, folds)
        rows += [(name, draw, *figures) for name, figures in scores]
    return pd.DataFrame(rows, columns=PLACEBO.names)
