"""What each idea is worth to spike_v2, on the rolling folds of a finished run in DATA."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from benchmarks.paired import Trial, print_table
from voidly_assets.features.declaration import FeatureSet
from voidly_assets.features.ewma import ewma
from voidly_assets.features.history import Grid, History
from voidly_assets.features.neighbours import REGION_TODAY
from voidly_assets.features.spikes import WITHIN_COUNTRY, find_spikes
from voidly_assets.features.windows import same_everywhere, shaped, trailing
from voidly_assets.models.atlas import HONEST_FORECAST, logistic
from voidly_assets.models.boosting import Boosted
from voidly_assets.models.declaration import Model
from voidly_assets.models.shrunk import Shrunk
from voidly_assets.models.spike import SPIKE_V2
from voidly_assets.pipeline.inputs import load_history
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import load_settings
from voidly_assets.store import Store

GROUPS = {
    "crossing": "Chance of crossing the threshold",
    "distance": "Distance to the threshold",
    "noise": "Volatility",
    "record": "The country's past spikes",
    "sampling": "Sampling noise from the counts",
    "volume": "Volume and its shifts",
    "category": "Site categories",
    "tool": "Circumvention tools",
}
METRICS = {"pr_auc": "PR-AUC", "auc": "AUC", "within": "Within-country AUC", "skill": "Brier skill"}


def country_offsets(history: History) -> dict[str, Grid]:
    """Under the ridge penalty, a weight for each country is partial pooling."""
    return {f"is_{code}": shaped(history.rate.columns == code, history.rate) for code in history.countries}


def weekday_pattern(history: History) -> dict[str, Grid]:
    excess = find_spikes(history).excess.clip(-2, 2).fillna(0.0)
    by_weekday = sum(excess.shift(7 * weeks, fill_value=0.0) for weeks in range(6)) / 6
    return {"worst_weekday": trailing(by_weekday, 7).max()}


def worldwide(history: History) -> dict[str, Grid]:
    excess = find_spikes(history).excess.clip(-2, 2).mean(axis=1)
    return {f"world{n}": same_everywhere(ewma(excess, n), history.rate) for n in (2, 7)}


def three_learners() -> Any:
    members = {
        "boosting": HistGradientBoostingClassifier(learning_rate=0.04, max_depth=3, random_state=0),
        "logistic": logistic(),
        "forest": ExtraTreesClassifier(min_samples_leaf=30, random_state=0),
    }
    return make_pipeline(SimpleImputer(), VotingClassifier(list(members.items()), voting="soft"))


def adding(features: FeatureSet) -> Model:
    return replace(SPIKE_V2, features=(*SPIKE_V2.features, features))


KEPT = {
    "Training on the continuous excess": replace(
        SPIKE_V2, learner=partial(Shrunk, **SPIKE_V2.learner.keywords)
    ),
    "Trees after the linear fit": replace(SPIKE_V2, learner=partial(SPIKE_V2.learner, rounds=0)),
}
"""Each idea, with the model that lacks it."""
LEFT_OUT = {
    "Partial pooling: an offset per country": adding(FeatureSet("offsets", country_offsets)),
    "Weekday pattern": adding(FeatureSet("weekday", weekday_pattern)),
    "Worldwide rises": adding(FeatureSet("worldwide", worldwide)),
    "The rest of the region": adding(REGION_TODAY),
    "The 24 published features": adding(WITHIN_COUNTRY),
    "Boosting alone as the learner": replace(SPIKE_V2, learner=Boosted),
    "Mean of boosting, logistic regression and extra trees": replace(SPIKE_V2, learner=three_learners),
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    trial = Trial(SPIKE_V2.target, load_history(Run(Store(data, data), load_settings(data), data / "inbox")))

    def scored(model: Model, without: tuple[str, ...] = ()) -> dict[str, np.ndarray]:
        return trial.score(trial.forecast(model, without))

    def gain(better: dict[str, np.ndarray], worse: dict[str, np.ndarray]) -> list[str]:
        return [trial.shown(better[metric] - worse[metric], "+.3f") for metric in METRICS]

    full, published = scored(SPIKE_V2), scored(HONEST_FORECAST)
    models = {
        "`honest_forecast`": published,
        "The chance of crossing alone": scored(SPIKE_V2, tuple(GROUPS.keys() - {"crossing"})),
        "`spike_v2`": full,
    }
    rows = [[name, *(trial.shown(draws[metric]) for metric in METRICS)] for name, draws in models.items()]
    size = f"{len(trial.rows):,} rows, {trial.rows['y'].sum():,} positive"
    print_table(
        [size, *METRICS.values()], [*rows, ["`spike_v2` less `honest_forecast`", *gain(full, published)]]
    )

    rows = [[idea, "yes", *gain(full, scored(SPIKE_V2, (prefix,)))] for prefix, idea in GROUPS.items()]
    rows += [[idea, "yes", *gain(full, scored(model))] for idea, model in KEPT.items()]
    rows += [[idea, "no", *gain(scored(model), full)] for idea, model in LEFT_OUT.items()]
    print_table(["With the idea, less without it", "Used", *METRICS.values()], rows)


if __name__ == "__main__":
    main()
