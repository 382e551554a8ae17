"""The placebo: the same labels, features and fits, in worlds where the order of days means nothing.

One more day would reshuffle every world, so they are made of the evidence up to the last checkpoint.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.metrics import Resample
from voidly_assets.evaluation.worlds import evidence_digest, shuffled
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.history import DAY, History, cached_per_history
from voidly_assets.models.backtest import assemble, backtest
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import WARM_UP
from voidly_assets.models.targets import Target
from voidly_assets.process import release_unused
from voidly_assets.result_cache import ResultCache, digest
from voidly_assets.settings import Settings
from voidly_assets.tables.forecast import PLACEBO, PLACEBO_WORLDS

FOLD_BOUNDS = ["protocol", "fold", "test_start", "test_end"]
_labels = cached_per_history(Target.labels)
_features = cached_per_history(FeatureSet.rows)


class Entrant(NamedTuple):
    model: Model
    folds: pd.DataFrame
    cache: ResultCache


def recent_folds(splits: pd.DataFrame, labels: pd.DataFrame, past: History) -> pd.DataFrame:
    """One target's, as far as their labels were known in the `past`."""
    last = labels.loc[labels["y"].notna() & (labels["known_at"] <= past.as_of), "day"].max()
    folds = splits[(splits["protocol"] == "rolling") & (splits["fold"] != WARM_UP)][FOLD_BOUNDS]
    folds = folds[folds["test_start"] <= last]
    is_recent = folds["test_start"] > last - past.settings.backtest.placebo_days * DAY
    folds = folds[is_recent | (folds["fold"] == folds["fold"].max())]
    return folds.assign(test_end=folds["test_end"].clip(upper=last))


def _figures(rows: pd.DataFrame, draws: int, settings: Settings) -> tuple[float, float, float]:
    y, p = rows["y"].to_numpy(float), rows["p"].to_numpy()
    resample = Resample.of(rows, draws, settings.backtest.block_days, settings.backtest.seed)
    within, lower, _ = metrics.interval(metrics.within_country_auc(y, p, resample), settings.gate.interval)
    return metrics.auc(y, p), within, lower


def beside_the_model(worlds: pd.DataFrame, predictions: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """One model's rows of `placebo`: its own predictions as draw 0, on the days of its shuffled worlds."""
    model, first, last = worlds[["model", "test_start", "test_end"]].iloc[0]
    rows = predictions[(predictions["protocol"] == "rolling") & predictions["day"].between(first, last)]
    own = (model, 0, *_figures(rows, settings.backtest.draws, settings))
    return pd.concat([pd.DataFrame([own], columns=PLACEBO.names), worlds.reindex(columns=PLACEBO.names)])


def _score(model: Model, folds: pd.DataFrame, world: History) -> pd.DataFrame:
    try:
        data = assemble(model, _labels(model.target, world), [_features(f, world) for f in model.features])
        auc, within, _ = _figures(backtest(model, data, folds, ["rolling"]).predictions, 0, world.settings)
    except Skipped:  # No events are left.
        auc = within = np.nan
    return pd.DataFrame({"auc": [auc], "within_country_auc": [within]})


def _row(entrant: Entrant, draw: int, past: History, world: History) -> dict[str, object]:
    model, folds, cache = entrant
    release_unused()
    days = {"test_start": folds["test_start"].min(), "test_end": folds["test_end"].max()}
    row = {"model": model.name, "draw": draw, **days}
    try:
        found = cache.get(
            lambda: [row, digest(folds), evidence_digest(past)], lambda: _score(model, folds, world)
        )
    except OSError:
        raise
    except Exception:  # A user's model that cannot cope gets no placebo.
        return row
    return row | dict(found.iloc[0])


def score_worlds(past: History, entrants: Sequence[Entrant]) -> pd.DataFrame:
    plan, rows = past.settings.backtest, []
    for draw in range(1, plan.placebo_draws + 1):
        world = shuffled(past, plan.seed + draw)
        rows += [_row(entrant, draw, past, world) for entrant in entrants]
    return pd.DataFrame(rows, columns=PLACEBO_WORLDS.names)
