"""The one backtest: fit on what was known, predict what came next."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY
from voidly_assets.models.baselines import SmoothedRate
from voidly_assets.models.declaration import Classifier, Learner, Model
from voidly_assets.models.fits import pack, unpack
from voidly_assets.models.folds import Fold, Folds, known_on, select
from voidly_assets.models.parallel import Job, run_all
from voidly_assets.models.splits import WARM_UP
from voidly_assets.models.thresholds import Thresholds, choose_thresholds
from voidly_assets.result_cache import NO_CACHE, ResultCache, digest, row_hashes
from voidly_assets.tables.forecast import PREDICTIONS

THRESHOLD_DAYS = 365


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame
    """Labels and features. A row is `covered` if the model has features for its country."""
    features: list[str]

    @cached_property
    def labelled(self) -> "Dataset":
        return Dataset(select(self.rows, self.rows["y"].notna()).astype({"y": np.int32}), self.features)

    @cached_property
    def training(self) -> pd.DataFrame:
        return self.rows[[*KEY, "y", "known_at", "outcome", *self.features]]

    @cached_property
    def hashes(self) -> np.ndarray:
        """Of all in each row that a fit or a prediction can depend on."""
        return row_hashes(self.training.assign(outcome_known_at=self.rows["outcome_known_at"]))

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """All that a learner may see of a row that it predicts."""
        return self.rows[KEY + self.features]


@dataclass(frozen=True)
class TrainedModel:
    learner: Learner
    features: list[str]
    thresholds: Thresholds
    typical: dict[str, float]
    """Each feature's training median, against which drivers are measured."""


@dataclass(frozen=True)
class Backtest:
    predictions: pd.DataFrame
    latest: TrainedModel | None
    """Trained on everything known on the as-of day."""


def assemble(model: Model, labels: pd.DataFrame, feature_tables: Sequence[pd.DataFrame]) -> Dataset:
    rows, features = labels.assign(covered=True), list(model.label_inputs)
    for table in feature_tables:
        names = [name for name in table.columns if name not in (*KEY, "feature_set")]
        if taken := set(names) & set(rows.columns):
            raise ValueError(f"features {sorted(taken)} share a name with a label column or another feature")
        rows, features = rows.merge(table[KEY + names], on=KEY, how="left"), features + names
        rows["covered"] &= rows["country"].isin(table["country"].unique())
    return Dataset(rows, features)


def fit(model: Model, data: Dataset, chosen: np.ndarray, day: pd.Timestamp) -> Learner:
    """Fit on the chosen rows, with durations that were still open on `day` cut off there."""
    rows = select(data.training, chosen)
    if model.target.is_duration:
        censored = ~(data.rows.loc[chosen, "outcome_known_at"] <= day)
        rows = rows.assign(
            censored=censored, outcome=rows["outcome"].mask(censored, (day - rows["day"]) / DAY)
        )
    if model.features and rows["y"].min() == rows["y"].max():
        return SmoothedRate().fit(rows, data.features)
    made = model.learner()
    return (made if isinstance(made, Learner) else Classifier(made)).fit(rows, data.features)


def predict(learner: Learner, inputs: pd.DataFrame) -> np.ndarray:
    p = np.asarray(learner.predict(inputs), dtype=float)
    if p.shape != (len(inputs),) or not ((p >= 0) & (p <= 1)).all():
        raise ValueError("the learner must give one probability from 0 to 1 for each row")
    return p


def _fold_predictions(model: Model, data: Dataset, fold: Fold, cache: ResultCache) -> np.ndarray:
    def refit() -> Learner:
        return fit(model, data, fold.train, fold.day)

    def tested(learner: Learner) -> np.ndarray:
        return predict(learner, select(data.inputs, fold.test))

    def inputs(*chosen: np.ndarray) -> list[object]:
        return [model.name, data.features, fold.day, [digest(data.hashes[rows]) for rows in chosen]]

    # Without features, a fit costs less than its hash.
    if not (model.features and cache.folders):
        return tested(refit())
    if fold.is_growing:  # Its test rows change every week, but its fit does not.
        kept = cache.get(partial(inputs, fold.train), lambda: pd.DataFrame({"fit": [pack(refit())]}))
        with suppress(Exception):  # A user's learner may not reopen, which costs it only its forecasts.
            return tested(unpack(kept["fit"][0], model))
        return tested(refit())
    kept = cache.get(partial(inputs, fold.train, fold.test), lambda: pd.DataFrame({"p": tested(refit())}))
    return np.asarray(kept["p"])


def backtest(
    model: Model,
    data: Dataset,
    splits: pd.DataFrame,
    protocols: Collection[str],
    seed: int = 0,
    train_latest_on: pd.Timestamp | None = None,
    cache: ResultCache = NO_CACHE,
) -> Backtest:
    folds = Folds.of(model.target.name, data.labelled.rows, splits, protocols, seed)
    return _run_folds(model, data.labelled, folds, train_latest_on, cache)


def baseline_predictions(
    baselines: Sequence[Model], labels: pd.DataFrame, splits: pd.DataFrame, seed: int
) -> dict[str, pd.DataFrame]:
    """Of one target's baselines, which have the same rows, and so the same folds."""
    first = baselines[0]
    rows = assemble(first, labels.astype({"country": "category"}), []).labelled.rows
    folds = Folds.of(first.target.name, rows, splits, first.protocols, seed)
    return {m.name: _run_folds(m, Dataset(rows, list(m.label_inputs)), folds).predictions for m in baselines}


def _run_folds(
    model: Model,
    data: Dataset,
    folds: Folds,
    train_latest_on: pd.Timestamp | None = None,
    cache: ResultCache = NO_CACHE,
) -> Backtest:
    jobs: list[Job] = [partial(_fold_predictions, model, data, fold, cache) for fold in folds.each]
    if train_latest_on is not None:
        jobs.append(partial(fit, model, data, known_on(data.rows, train_latest_on), train_latest_on))
    results = run_all(jobs) if model.features else [job() for job in jobs]
    tested = folds.tested.assign(p=np.concatenate(results[: len(folds.each)]))

    def thresholds_on(day: pd.Timestamp) -> Thresholds:
        if model.threshold == "half":
            return Thresholds()
        is_known = tested["known_at"].between(day - THRESHOLD_DAYS * DAY, day)
        past = select(tested, is_known & (tested["protocol"] == folds.chooser))
        usual = data.rows["y"].to_numpy()[known_on(data.rows, day)].mean()
        return choose_thresholds(past, model.threshold, usual)

    thresholds = [thresholds_on(fold.day).of(select(data.rows["country"], fold.test)) for fold in folds.each]
    everywhere = np.zeros(len(tested), np.int8)
    columns = {
        "threshold": np.concatenate(thresholds),
        "model": pd.Categorical.from_codes(everywhere, [model.name]),
        "target": pd.Categorical.from_codes(everywhere, [model.target.name]),
    }
    predictions = select(tested.assign(**columns)[PREDICTIONS.names], tested["fold"] != WARM_UP)
    latest = None
    if train_latest_on is not None:
        covered = select(data.inputs, data.rows["covered"])
        typical = {name: float(covered[name].median()) for name in data.features}
        latest = TrainedModel(results[-1], data.features, thresholds_on(train_latest_on), typical)
    return Backtest(predictions.reset_index(drop=True), latest)


def raise_to_floor(predictions: pd.DataFrame, shorter: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """What may happen within a day may happen within a week, so the longer horizon is never less likely."""
    floor = predictions[on].merge(shorter[[*on, "p"]], on=on, how="left")["p"]
    return predictions.assign(p=np.fmax(predictions["p"].to_numpy(), floor.to_numpy()))
