"""Rolling backtests of a model and its variants, resampled alike so that their differences pair up."""

import numpy as np
import pandas as pd

from voidly_assets.evaluation import metrics
from voidly_assets.features.history import History
from voidly_assets.models.backtest import Dataset, assemble, backtest
from voidly_assets.models.baselines import baselines
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import forward_splits
from voidly_assets.models.targets import Target, current

Draws = dict[str, np.ndarray]


class Trial:
    def __init__(self, target: Target, history: History) -> None:
        self.history, self.labels = history, target.labels(history)
        self.splits = forward_splits(target, self.labels, history.settings.backtest)
        base_rate = next(model for model in baselines(target) if model.name == "country_base_rate")
        reference = self._predictions(base_rate, ())
        self.rows = reference.merge(current(self.labels)[["day", "country", "hard"]])

    def _predictions(self, model: Model, without: tuple[str, ...]) -> pd.DataFrame:
        data = assemble(model, self.labels, [features.rows(self.history) for features in model.features])
        kept = [name for name in data.features if not name.startswith(without)]
        return backtest(model, Dataset(data.rows, kept), self.splits, ["rolling"]).predictions

    def forecast(self, model: Model, without: tuple[str, ...] = ()) -> np.ndarray:
        """For each of `rows`, leaving out the features whose names start with any of `without`."""
        return self._predictions(model, without)["p"].to_numpy()

    def score(self, p: np.ndarray, chosen: pd.Series | slice = slice(None)) -> Draws:
        rows, plan = self.rows.assign(own=p)[chosen], self.history.settings.backtest
        y, p = rows["y"].to_numpy(float), rows["own"].to_numpy()
        draws = metrics.Resample.of(rows, plan.draws, plan.block_days, plan.seed)
        return metrics.ranking_scores(y, p, draws) | {
            "within": metrics.within_country_auc(y, p, draws),
            "skill": metrics.brier_skill(y, p, rows["p"].to_numpy(), draws),
        }

    def shown(self, draws: np.ndarray, form: str = ".3f") -> str:
        value, lower, upper = metrics.interval(draws, self.history.settings.gate.interval)
        return f"{value:{form}} ({lower:{form}} to {upper:{form}})"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n")
