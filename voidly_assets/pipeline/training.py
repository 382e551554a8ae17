"""Steps that train and score: the baselines, and one per model."""

import pandas as pd

from voidly_assets.errors import InputError, Skipped
from voidly_assets.evaluation.scorecard import scorecards
from voidly_assets.evaluation.scorer import score_baseline, score_model
from voidly_assets.features.declaration import KEY
from voidly_assets.models.backtest import assemble, backtest, raise_to_floor
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.models.storage import model_path, save_model
from voidly_assets.pipeline.inputs import baselines_part, load_labels, load_predictions, load_splits
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import (
    FEATURE_GAIN,
    MODEL_RUNS,
    OMISSIONS,
    PREDICTIONS,
    SCORES,
)

TRAINED = Check("trained", "The model trained and predicted without an error.")
PLOTTED = ("auc", "pr_auc", "brier", "f1", "within_country_auc", "brier_skill_vs_strongest")
RESULTS = (PREDICTIONS, SCORES, FEATURE_GAIN)


def _baselines_step(catalog: Catalog) -> Step:
    parts = [baselines_part(target) for target in catalog.targets.values()]

    @step("forecast", deps=["labels", "splits"], tables=[PREDICTIONS, SCORES], part=parts, weekly=True)
    def baselines(run: Run) -> None:
        """The six published baselines and `persistence`, for every target, on the models' own rows."""
        for target, part in zip(catalog.targets.values(), parts, strict=True):
            labels, splits = load_labels(run, target.name), load_splits(run, target)
            predictions, scores = [], []
            try:
                for baseline in catalog.baselines(target):
                    data = assemble(baseline, labels, [])
                    result = backtest(baseline, data, splits, baseline.protocols, run.settings.backtest.seed)
                    predictions.append(result.predictions)
                    scores.append(score_baseline(baseline, result.predictions))
            except Skipped:
                pass  # The target's models report why.
            run.store.write(PREDICTIONS, pd.concat(predictions) if predictions else pd.DataFrame(), part)
            run.store.write(SCORES, pd.concat(scores) if scores else pd.DataFrame(), part)

    return baselines


def _train(run: Run, model: Model) -> dict[str, float]:
    store, target = run.store, model.target
    for name, status, reason in store.read(OMISSIONS).itertuples(index=False):
        if name in model.inputs:
            raise Skipped(reason) if status == "skipped" else ValueError(reason)
    labels = load_labels(run, target.name)
    data = assemble(model, labels, [store.read(FEATURES, features.name) for features in model.features])
    splits, seed = load_splits(run, target), run.settings.backtest.seed
    result = backtest(model, data, splits, model.protocols, seed, pd.Timestamp(run.as_of))
    predictions = result.predictions
    if model.at_least:
        predictions = raise_to_floor(predictions, store.read(PREDICTIONS, model.at_least), ["protocol", *KEY])
    rivals = load_predictions(run, target, filter(None, [model.variant_of]))
    scores = score_model(model, {model.name: predictions} | rivals, labels, run.settings)
    assert result.latest is not None
    gain = pd.DataFrame(sorted(result.latest.learner.gain().items()), columns=["feature", "gain"])
    for table, rows in zip(RESULTS, (predictions, scores, gain.assign(model=model.name)), strict=True):
        store.write(table, rows, model.name)
    save_model(store.work, model, result.latest)
    card = scorecards(scores)[model.name, target.name]
    return {
        f"{protocol}/{metric}": figures[metric]
        for protocol in model.protocols
        for metric in PLOTTED
        if pd.notna((figures := card[protocol]["all"]).get(metric))
    }


def _model_step(model: Model, at_the_gate: bool) -> Step:
    @step(
        "forecast" if at_the_gate else "benchmark",
        name=model.name,
        doc=f"{model.doc} Predicts whether {model.target.question}.",
        deps=[
            *(features.asset_name for features in model.features),
            *("labels", "splits", "baselines"),
            *filter(None, (model.at_least, model.variant_of)),
        ],
        tables=[*RESULTS, MODEL_RUNS],
        part=model.name,
        kinds=[model.library],
        checks=[TRAINED],
        weekly=True,
    )
    def train(run: Run) -> Summary:
        status, reason, metrics = "scored", None, {}
        try:
            metrics = _train(run, model)
        except Skipped as why:
            status, reason = "skipped", str(why)
        except (InputError, OSError):
            raise
        except Exception as error:  # One model's fault must not cost the others their rows.
            status, reason = "failed", f"{type(error).__name__}: {error}"
        if reason:
            model_path(run.store.work, model).unlink(missing_ok=True)
            for table in RESULTS:
                run.store.clear(table, model.name)
        row = (model.name, model.target.name, model.family, run.as_of, status, reason)
        run.store.write(MODEL_RUNS, pd.DataFrame([row], columns=MODEL_RUNS.names), model.name)
        finding = Finding(status != "failed", reason or "")
        return Summary(
            metrics, findings={TRAINED.name: finding}, skipped=reason if status == "skipped" else None
        )

    return train


def steps(catalog: Catalog) -> list[Step]:
    at_the_gate = {name for m in catalog.contenders for name in (m.name, m.variant_of)}
    return [_baselines_step(catalog), *(_model_step(m, m.name in at_the_gate) for m in catalog.models)]
