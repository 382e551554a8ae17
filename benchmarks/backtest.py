"""The backtest and the intervals, beside a plain pandas and scikit-learn script.

python -m benchmarks.backtest DATA    # a data folder after a run
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import plain
from benchmarks.measure import Cost, measure
from voidly_assets.evaluation.scorer import score_model
from voidly_assets.models.atlas import HONEST_FORECAST
from voidly_assets.models.backtest import assemble, backtest
from voidly_assets.models.baselines import baselines
from voidly_assets.models.catalog import load_catalog
from voidly_assets.models.declaration import Model
from voidly_assets.models.splits import forward_splits
from voidly_assets.pipeline.inputs import load_history, load_labels, load_predictions, scored
from voidly_assets.pipeline.step import Run
from voidly_assets.settings import load_settings
from voidly_assets.store import Store
from voidly_assets.tables.forecast import SPLITS

RIVALS = [baseline.name for baseline in baselines(HONEST_FORECAST.target)]
LOOP_MODELS = 4
"""The loop takes about as long for each model, so it is timed on a few and scaled up."""


def _run(data: Path) -> Run:
    return Run(Store(data, data), load_settings(data), data / "inbox")


def _figures(scores: pd.DataFrame, protocol: str) -> dict[str, list[float]]:
    own = scores[(scores["protocol"] == protocol) & (scores["cut"] == "all")]
    return dict(zip(own["metric"], own[["value", "lower", "upper"]].to_numpy().tolist(), strict=True))


def our_backtest(data: Path) -> dict[str, list[float]]:
    history, model = load_history(_run(data)), HONEST_FORECAST
    labels = model.target.labels(history)
    splits = forward_splits(model.target, labels, history.settings.backtest)
    predictions = {
        m.name: backtest(
            m, assemble(m, labels, [f.rows(history) for f in m.features]), splits, ["rolling"]
        ).predictions
        for m in (model, *baselines(model.target))
    }
    return _figures(score_model(model, predictions, labels, history.settings, ["rolling"]), "rolling")


def plain_backtest(data: Path) -> dict[str, list[float]]:
    run = _run(data)
    history = load_history(run)
    folds = run.store.read(SPLITS).query("target == 'spike_7day' and protocol == 'rolling' and fold > 0")
    rows = plain.backtest(history.country_day[history.country_day["country"].isin(history.countries)], folds)
    return plain.bootstrap(rows, HONEST_FORECAST.name, RIVALS, run.settings.backtest.draws)


def _models(run: Run) -> list[Model]:
    return scored(run, load_catalog(run.settings, run.store.data).models)


def our_intervals(data: Path) -> dict[str, dict[str, list[float]]]:
    run, found = _run(data), {}
    for model in _models(run):
        predictions, labels = (
            load_predictions(run, model.target, [model.name]),
            load_labels(run, model.target.name),
        )
        found[model.name] = _figures(
            score_model(model, predictions, labels, run.settings, ["holdout"]), "holdout"
        )
    return found


def loop_intervals(data: Path) -> dict[str, dict[str, list[float]]]:
    run, found = _run(data), {}
    models = _models(run)
    for model in models[:: len(models) // LOOP_MODELS + 1]:
        each = {
            n: r[r["protocol"] == "holdout"]
            for n, r in load_predictions(run, model.target, [model.name]).items()
        }
        rows = each[model.name]
        same = {name: own[own["country"].isin(rows["country"])] for name, own in each.items()}
        rows = rows.assign(**{name: own["p"].to_numpy() for name, own in same.items()})
        found[model.name] = plain.bootstrap(rows, model.name, RIVALS, run.settings.backtest.draws)
    return found


def _largest_gap(ours: dict[str, list[float]], theirs: dict[str, list[float]]) -> float:
    names = [name for name in theirs if "random" not in name]
    return max((np.abs(np.subtract(ours[name], theirs[name])).max() for name in names), default=0.0)


def _report(work: str, ours: Cost, theirs: Cost, gap: float) -> None:
    print(f"| {work} | {ours} | {theirs} | {theirs.seconds / ours.seconds:.1f} | {gap:.0e} |", flush=True)


def main(data: Path) -> None:
    print("| Work | Ours | Baseline | Times faster | Largest difference in a figure |\n|---|---|---|--:|--:|")
    ours, theirs = measure(our_backtest, data), measure(plain_backtest, data)
    _report("`honest_forecast`", ours, theirs, _largest_gap(ours.result, theirs.result))
    ours, theirs = measure(our_intervals, data), measure(loop_intervals, data)
    gap = max(_largest_gap(ours.result[name], figures) for name, figures in theirs.result.items())
    theirs = theirs._replace(seconds=theirs.seconds * len(ours.result) / len(theirs.result))
    _report(f"Intervals for {len(ours.result)} models", ours, theirs, gap)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
