"""The state on each of the next 30 days."""

from typing import Self

import numpy as np
import pandas as pd

from voidly_assets.features.history import DAY
from voidly_assets.models.boosting import Boosted, as_matrix, thinned
from voidly_assets.models.declaration import Learner

LEADS = np.arange(1, 31)
REFITS = 5
TRAINING_ROWS = 24_000


class Trajectory(Learner):
    """One model of all leads, with the lead as a feature, scored at `lead`."""

    library = "xgboost"

    def __init__(self, lead: int) -> None:
        self.lead = lead

    def fit(self, rows: pd.DataFrame, features: list[str]) -> Self:
        generator = np.random.default_rng(0)
        # A row's label at another lead is another training row's label, so it too was known in time.
        states = rows[["country", "y"]].assign(on=rows["day"] + self.lead * DAY)
        origins = thinned(rows, TRAINING_ROWS).drop(columns="y")
        origins = origins.iloc[np.arange(len(origins)).repeat(TRAINING_ROWS // len(origins) or 1)]
        # Short leads are drawn more often, as that is where the chance changes fastest.
        lead = generator.choice(LEADS, len(origins), p=LEADS**-0.5 / (LEADS**-0.5).sum())
        examples = origins.assign(lead=lead.astype(np.float32), on=origins["day"] + lead * DAY)
        examples = examples.merge(states, on=["country", "on"])
        countries = examples["country"].unique()
        share = generator.permutation(len(countries)) % REFITS
        # The refits share one matrix and differ in its weights, since binning it is most of a fit's time.
        inputs = [*features, "lead"]
        matrix, self.refits = as_matrix(examples, inputs), []
        for refit in range(REFITS):
            kept = examples["country"].isin(countries[share != refit]) | (len(countries) == 1)
            matrix.set_weight(kept.to_numpy(np.float32))
            self.refits.append(Boosted(rounds=25, eta=0.25).fit_matrix(matrix, inputs, examples["y"][kept]))
        return self

    def spread(self, rows: pd.DataFrame, lead: int) -> np.ndarray:
        """One probability per refit and row."""
        inputs = rows.assign(lead=np.float32(lead))[self.refits[0].features].to_numpy()
        return np.stack([refit.booster.inplace_predict(inputs) for refit in self.refits], dtype=float)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.spread(rows, self.lead).mean(axis=0)

    def path(self, rows: pd.DataFrame) -> pd.DataFrame:
        days = []
        for lead in LEADS.tolist():
            p = self.spread(rows, lead)
            bands = {"p": p.mean(axis=0), "lower": p.min(axis=0), "upper": p.max(axis=0)}
            days.append(rows[["country"]].assign(lead=lead, day=rows["day"] + lead * DAY, **bands))
        return pd.concat(days).sort_values(["country", "lead"])
