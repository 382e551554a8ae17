"""Which rows each fold trains on and is tested on. Models on the same rows can share them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.features.declaration import KEY
from voidly_assets.models.splits import WARM_UP
from voidly_assets.models.targets import in_force

SHUFFLED_TEST_SHARE = 0.2


class Fold(NamedTuple):
    protocol: str
    number: int
    day: pd.Timestamp
    train: np.ndarray
    test: np.ndarray
    is_growing: bool = False


def select(rows: pd.DataFrame, chosen: np.ndarray | pd.Series) -> pd.DataFrame:
    """Rows that lie together, as those of a forward fold do, need no copy."""
    at = np.flatnonzero(chosen)
    return rows.iloc[at[0] : at[-1] + 1] if len(at) and at[-1] - at[0] < len(at) else rows.iloc[at]


def known_on(rows: pd.DataFrame, day: pd.Timestamp) -> np.ndarray:
    return np.asarray(rows["covered"].to_numpy() & in_force(rows, day))


def _stratified_test_rows(y: np.ndarray, seed: int) -> np.ndarray:
    generator, test = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    for label in (0, 1):
        rows = generator.permutation(np.flatnonzero(y == label))
        test[rows[: int(len(rows) * SHUFFLED_TEST_SHARE)]] = True
    return test


@dataclass(frozen=True)
class Folds:
    rows: pd.DataFrame
    """Those that have a label."""
    each: list[Fold]
    chooser: str
    """The protocol whose predictions choose the thresholds."""

    @classmethod
    def of(
        cls, target: str, rows: pd.DataFrame, splits: pd.DataFrame, protocols: Collection[str], seed: int
    ) -> "Folds":
        day, testable = rows["day"].to_numpy(), (rows["covered"] & rows["superseded_at"].isna()).to_numpy()
        chooser, folds = "rolling" if "rolling" in protocols else "holdout", []
        for split in splits.itertuples():
            start, end = split.test_start, split.test_end
            if split.protocol == chooser or (split.protocol in protocols and split.fold != WARM_UP):
                test = testable & (day >= start.to_datetime64()) & (day <= end.to_datetime64())
                if test.any():
                    folds.append(Fold(split.protocol, split.fold, start, known_on(rows, start), test))
        if not any(fold.protocol == chooser and fold.number != WARM_UP for fold in folds):
            raise Skipped(f"{target} has no {chooser} fold with rows to train and test on")
        if chooser == "rolling":
            newest = max(at for at, fold in enumerate(folds) if fold.protocol == chooser)
            folds[newest] = folds[newest]._replace(is_growing=True)
        if "shuffled" in protocols:
            test = _stratified_test_rows(rows["y"].to_numpy(), seed)
            folds.append(Fold("shuffled", 1, rows["known_at"].max(), testable & ~test, testable & test))
        return cls(rows, folds, chooser)

    @cached_property
    def tested(self) -> pd.DataFrame:
        """Each fold's test rows in turn."""
        at = [np.flatnonzero(fold.test) for fold in self.each]
        counts = list(map(len, at))
        return (
            self.rows[[*KEY, "y", "known_at"]]
            .iloc[np.concatenate(at)]
            .assign(
                protocol=pd.Categorical([fold.protocol for fold in self.each]).repeat(counts),
                fold=np.repeat([fold.number for fold in self.each], counts),
            )
            .reset_index(drop=True)
        )
