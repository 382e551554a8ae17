"""The one backtest: fit on what was known, predict what came next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import KEY
from voidly_assets.features.history import DAY
from voidly_assets.models.baselines import SmoothedRate
from voidly_assets.models.declaration import Classifier, Learner, Model
from voidly_assets.models.parallel import run_all
from voidly_assets.models.splits import WARM_UP
from voidly_assets.models.targets import in_force
from voidly_assets.models.thresholds import Thresholds, choose_thresholds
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


def _select(rows: pd.DataFrame, chosen: np.ndarray) -> pd.DataFrame:
    """A forward fold's rows lie together, so they need no copy."""
    at = np.flatnonzero(chosen)
    return rows.iloc[at[0] : at[-1] + 1] if len(at) and at[-1] - at[0] < len(at) else rows.iloc[at]


def fit(model: Model, data: Dataset, chosen: np.ndarray, day: pd.Timestamp) -> Learner:
    """Fit on the chosen rows, with durations that were still open on `day` cut off there."""
    rows = _select(data.training, chosen)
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


def _run_fold(
    model: Model, data: Dataset, train: np.ndarray, day: pd.Timestamp, test: np.ndarray | None
) -> Learner | np.ndarray:
    learner = fit(model, data, train, day)
    return learner if test is None else predict(learner, _select(data.inputs, test))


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
) -> Backtest:
    data = Dataset(data.rows[data.rows["y"].notna()].astype({"y": np.int32}), data.features)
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
        (f.protocol, f.fold): (
            known_on(f.test_start),
            f.test_start,
            covered & is_current & day.between(f.test_start, f.test_end).to_numpy(),
        )
        for f in splits[wanted].itertuples()
    }
    folds = {name: fold for name, fold in folds.items() if fold[2].any()}
    if not any(protocol == chooser and fold != WARM_UP for protocol, fold in folds):
        raise Skipped(f"{model.target.name} has no {chooser} fold with rows to train and test on")
    if "shuffled" in protocols:
        test = _stratified_test_rows(data.rows["y"].to_numpy(), seed)
        folds["shuffled", 1] = (covered & is_current & ~test, known_at.max(), covered & is_current & test)
    jobs: list[tuple[np.ndarray, pd.Timestamp, np.ndarray | None]] = list(folds.values())
    if train_latest_on is not None:
        jobs.append((known_on(train_latest_on), train_latest_on, None))
    results = run_all(_run_fold, [(model, data, *job) for job in jobs], heavy=bool(model.features))

    counts = [test.sum() for _, _, test in folds.values()]
    tested = data.rows[[*KEY, "y", "known_at"]].iloc[
        np.concatenate([np.flatnonzero(f[2]) for f in folds.values()])
    ]
    tested = tested.assign(
        protocol=pd.Index([protocol for protocol, _ in folds]).repeat(counts),
        fold=np.repeat([fold for _, fold in folds], counts),
        p=np.concatenate(results[: len(folds)]),
    )
    past = tested.loc[tested["protocol"] == chooser, ["country", "y", "p", "known_at"]]

    def thresholds_on(day: pd.Timestamp) -> Thresholds:
        if model.threshold == "half":
            return Thresholds()
        known = past["known_at"].between(day - THRESHOLD_DAYS * DAY, day)
        usual = data.rows["y"].to_numpy()[known_on(day)].mean()
        return choose_thresholds(_select(past, known.to_numpy()), model.threshold, usual)

    thresholds = [
        thresholds_on(day).of(_select(data.inputs, test)["country"]) for _, day, test in folds.values()
    ]
    tested = tested.assign(threshold=np.concatenate(thresholds), model=model.name, target=model.target.name)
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
