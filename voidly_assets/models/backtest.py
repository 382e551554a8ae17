"""The one backtest: fit on what was known, predict what came next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY
from voidly_assets.models.baselines import SmoothedRate
from voidly_assets.models.declaration import Classifier, Learner, Model
from voidly_assets.models.parallel import Job, run_all
from voidly_assets.models.splits import WARM_UP
from voidly_assets.models.targets import in_force
from voidly_assets.models.thresholds import Thresholds, choose_thresholds
from voidly_assets.result_cache import NO_CACHE, ResultCache, digest, row_hashes
from voidly_assets.tables.forecast import PREDICTIONS

THRESHOLD_DAYS = 365
SHUFFLED_TEST_SHARE = 0.2


@dataclass(frozen=True)
class Dataset:
    rows: pd.DataFrame
    """Labels and features. A row is `covered` if the model has features for its country."""
    features: list[str]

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


def select(rows: pd.DataFrame, chosen: np.ndarray | pd.Series) -> pd.DataFrame:
    """Rows that lie together, as those of a forward fold do, need no copy."""
    at = np.flatnonzero(chosen)
    return rows.iloc[at[0] : at[-1] + 1] if len(at) and at[-1] - at[0] < len(at) else rows.iloc[at]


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


class Fold(NamedTuple):
    train: np.ndarray
    day: pd.Timestamp
    test: np.ndarray


def _fold_predictions(model: Model, data: Dataset, fold: Fold, cache: ResultCache) -> np.ndarray:
    def refit() -> pd.DataFrame:
        learner = fit(model, data, fold.train, fold.day)
        return pd.DataFrame({"p": predict(learner, select(data.inputs, fold.test))})

    def inputs() -> list[object]:
        rows = [digest(data.hashes[chosen]) for chosen in (fold.train, fold.test)]
        return [model.name, data.features, fold.day, rows]

    # Without features, a fit costs less than its hash.
    return np.asarray((cache.get(inputs, refit) if model.features else refit())["p"])


def _stratified_test_rows(y: np.ndarray, seed: int) -> np.ndarray:
    generator, test = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    for label in (0, 1):
        rows = generator.permutation(np.flatnonzero(y == label))
        test[rows[: int(len(rows) * SHUFFLED_TEST_SHARE)]] = True
    return test


def backtest(
    model: Model,
    data: Dataset,
    splits: pd.DataFrame,
    protocols: Collection[str],
    seed: int = 0,
    train_latest_on: pd.Timestamp | None = None,
    cache: ResultCache = NO_CACHE,
) -> Backtest:
    data = Dataset(select(data.rows, data.rows["y"].notna()).astype({"y": np.int32}), data.features)
    day, known_at = data.rows["day"], data.rows["known_at"]
    covered, is_current = data.rows["covered"].to_numpy(), data.rows["superseded_at"].isna().to_numpy()

    def known_on(day: pd.Timestamp) -> np.ndarray:
        return np.asarray(covered & in_force(data.rows, day))

    # Rolling folds, where they run, supply the holdout's threshold too.
    chooser = "rolling" if "rolling" in protocols else "holdout"
    wanted = splits["protocol"].isin(protocols) & (
        (splits["fold"] != WARM_UP) | (splits["protocol"] == chooser)
    )
    folds = {
        (f.protocol, f.fold): Fold(
            known_on(f.test_start),
            f.test_start,
            covered & is_current & day.between(f.test_start, f.test_end).to_numpy(),
        )
        for f in splits[wanted].itertuples()
    }
    folds = {name: fold for name, fold in folds.items() if fold.test.any()}
    if not any(protocol == chooser and fold != WARM_UP for protocol, fold in folds):
        raise Skipped(f"{model.target.name} has no {chooser} fold with rows to train and test on")
    if "shuffled" in protocols:
        test = _stratified_test_rows(data.rows["y"].to_numpy(), seed)
        folds["shuffled", 1] = Fold(covered & is_current & ~test, known_at.max(), covered & is_current & test)
    jobs: list[Job] = [partial(_fold_predictions, model, data, fold, cache) for fold in folds.values()]
    if train_latest_on is not None:
        jobs.append(partial(fit, model, data, known_on(train_latest_on), train_latest_on))
    results = run_all(jobs) if model.features else [job() for job in jobs]

    counts = [test.sum() for _, _, test in folds.values()]
    tested = data.rows[[*KEY, "y", "known_at"]].iloc[
        np.concatenate([np.flatnonzero(f.test) for f in folds.values()])
    ]
    tested = tested.assign(
        protocol=pd.Categorical([protocol for protocol, _ in folds]).repeat(counts),
        fold=np.repeat([fold for _, fold in folds], counts),
        p=np.concatenate(results[: len(folds)]),
    )
    past = select(tested, tested["protocol"] == chooser)

    def thresholds_on(day: pd.Timestamp) -> Thresholds:
        if model.threshold == "half":
            return Thresholds()
        known = past["known_at"].between(day - THRESHOLD_DAYS * DAY, day)
        usual = data.rows["y"].to_numpy()[known_on(day)].mean()
        return choose_thresholds(select(past, known), model.threshold, usual)

    thresholds = [thresholds_on(f.day).of(select(data.rows["country"], f.test)) for f in folds.values()]
    everywhere = np.zeros(len(tested), np.int8)
    tested = tested.assign(
        threshold=np.concatenate(thresholds),
        model=pd.Categorical.from_codes(everywhere, [model.name]),
        target=pd.Categorical.from_codes(everywhere, [model.target.name]),
    )
    predictions = tested[tested["fold"] != WARM_UP]
    latest = None
    if train_latest_on is not None:
        typical = data.rows.loc[covered, data.features].astype(float).median().to_dict()
        latest = TrainedModel(results[-1], data.features, thresholds_on(train_latest_on), typical)
    return Backtest(predictions[PREDICTIONS.names].reset_index(drop=True), latest)


def raise_to_floor(predictions: pd.DataFrame, shorter: pd.DataFrame, on: list[str]) -> pd.DataFrame:
    """What may happen within a day may happen within a week, so the longer horizon is never less likely."""
    floor = predictions[on].merge(shorter[[*on, "p"]], on=on, how="left")["p"]
    return predictions.assign(p=np.fmax(predictions["p"].to_numpy(), floor.to_numpy()))
