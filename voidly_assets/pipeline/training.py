"""Steps that train and score: the baselines, and one per model."""

import json
from collections.abc import Sequence

import pandas as pd

from voidly_assets import __version__
from voidly_assets.errors import InputError, Skipped
from voidly_assets.evaluation.scorecard import scorecards
from voidly_assets.evaluation.scorer import score_baselines, score_model
from voidly_assets.features.declaration import KEY
from voidly_assets.models.backtest import Backtest, assemble, backtest, baseline_predictions, raise_to_floor
from voidly_assets.models.baselines import holder_name
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.models.fits import fit_path, library_versions, save_fit
from voidly_assets.pipeline.inputs import (
    DEFINING,
    baselines_part,
    load_labels,
    load_predictions,
    load_splits,
    scored_names,
)
from voidly_assets.pipeline.lineage import cache_for
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.process import release_unused
from voidly_assets.result_cache import ResultCache
from voidly_assets.settings import group_values
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import (
    FEATURE_GAIN,
    FITS_IN_USE,
    MODEL_RUNS,
    OMISSIONS,
    PREDICTIONS,
    SCORES,
)

TRAINED = Check("trained", "Whether the model trained and predicted without an error.")
PLOTTED = ("auc", "pr_auc", "brier", "f1", "within_country_auc", "brier_skill_vs_strongest")
RESULTS = (PREDICTIONS, SCORES, FEATURE_GAIN)


def _baselines_step(by_target: Sequence[list[Model]]) -> Step:
    parts = [baselines_part(own[0].target) for own in by_target]

    @step(
        "forecast",
        deps=["labels", "splits"],
        settings=["backtest"],
        tables=[PREDICTIONS, SCORES],
        parts=parts,
        typical_seconds=3,
        weekly=True,
    )
    def baselines(run: Run) -> None:
        """The six published baselines and `persistence`, for every target, on the models' own rows."""
        for own, part in zip(by_target, parts, strict=True):
            target = own[0].target
            labels, splits = load_labels(run, target.name), load_splits(run, target)
            try:
                predictions = baseline_predictions(own, labels, splits, run.settings.backtest.seed)
                scores = score_baselines(own, predictions)
            except Skipped:  # The target's models report why.
                predictions, scores = {}, []
            run.store.write(PREDICTIONS, list(predictions.values()), part)
            run.store.write(SCORES, scores, part)

    return baselines


def _rivals(model: Model) -> list[str]:
    """The models whose predictions it is scored against."""
    holder = holder_name(model.target.name) if model.role == "contender" else None
    return [name for name in (model.variant_of, holder) if name]


def _describe_fit(run: Run, model: Model) -> dict[str, object]:
    return {
        "fit_id": run.fingerprint,
        "model": model.name,
        "target": model.target.name,
        "trained_as_of": run.as_of,
        "definition": model.target.definition(run.settings),
        "settings": json.dumps(
            {group: group_values(run.settings, group) for group in (*DEFINING, "backtest")}
        ),
        "libraries": json.dumps({"voidly-assets": __version__, **library_versions()}),
    }


def _backtest(run: Run, model: Model, labels: pd.DataFrame, cache: ResultCache) -> Backtest:
    data = assemble(model, labels, [run.store.read(FEATURES, features.name) for features in model.features])
    splits, seed = load_splits(run, model.target), run.settings.backtest.seed
    return backtest(model, data, splits, model.protocols, seed, pd.Timestamp(run.as_of), cache)


def _train(run: Run, model: Model, cache: ResultCache) -> dict[str, float]:
    store, target = run.store, model.target
    for name, status, reason in map(dict.values, store.rows(OMISSIONS, [*model.inputs, "splits"])):
        if name in model.inputs:
            raise Skipped(reason) if status == "skipped" else ValueError(reason)
    labels = load_labels(run, target.name)
    result = _backtest(run, model, labels, cache)
    release_unused()
    predictions = result.predictions
    if model.at_least:
        predictions = raise_to_floor(predictions, store.read(PREDICTIONS, model.at_least), ["protocol", *KEY])
    ready = scored_names(run)
    rivals = load_predictions(run, target, [name for name in _rivals(model) if name in ready])
    baselines = scorecards(store.read(SCORES, baselines_part(target)))
    scores = score_model(model, {model.name: predictions} | rivals, labels, run.settings, scored=baselines)
    assert result.latest is not None
    gain = pd.DataFrame(sorted(result.latest.learner.gain().items()), columns=["feature", "gain"])
    save_fit(fit_path(store.work, model.name, run.fingerprint), result.latest)
    for table, rows in zip(RESULTS, (predictions, scores, gain.assign(model=model.name)), strict=True):
        store.write(table, rows, model.name)
    store.write(FITS_IN_USE, pd.DataFrame([_describe_fit(run, model)]), model.name)
    card = scorecards(scores)[model.name, target.name]
    return {
        f"{protocol}/{metric}": figures[metric]
        for protocol in model.protocols
        for metric in PLOTTED
        if pd.notna((figures := card[protocol]["all"]).get(metric))
    }


def _model_step(model: Model, at_the_gate: bool, built_in: bool) -> Step:
    @step(
        "forecast" if at_the_gate else "other_models",
        name=model.name,
        doc=f"{model.doc} Predicts whether {model.target.question}.",
        deps=[
            *(features.asset_name for features in model.features),
            *("labels", "splits", "baselines"),
            *filter(None, (model.at_least, *_rivals(model))),
        ],
        settings=[*DEFINING, "backtest", "scoring"],
        tables=[*RESULTS, FITS_IN_USE, MODEL_RUNS],
        parts=[model.name],
        kinds=[model.library],
        checks=[TRAINED],
        built_in=built_in,
        main_process_only=not built_in,
        typical_seconds=2 if at_the_gate else 0.3,
        weekly=True,
    )
    def train(run: Run) -> Summary:
        status, reason, metrics = "scored", None, {}
        try:
            metrics = _train(run, model, cache_for(run, not built_in))
        except Skipped as why:
            status, reason = "skipped", str(why)
        except (InputError, OSError):
            raise
        except Exception as error:  # One model's fault must not cost the others their rows.
            status, reason = "failed", f"{type(error).__name__}: {error}"
        # After a fault the last good fit stays in use, with the scores that go with it.
        if status == "skipped" or not run.store.rows(FITS_IN_USE, model.name):
            for table in (FITS_IN_USE, *RESULTS):
                run.store.clear(table, model.name)
        row = (model.name, model.target.name, model.family, run.as_of, status, reason)
        run.store.write(MODEL_RUNS, pd.DataFrame([row], columns=MODEL_RUNS.names), model.name)
        if status == "skipped":
            return Summary(skipped=reason)
        fit = {"fit_id": run.fingerprint} if status == "scored" else {}
        return Summary(metrics | fit, findings={TRAINED.name: Finding(status == "scored", reason or "")})

    return train


def steps(catalog: Catalog) -> list[Step]:
    at_the_gate = {name for model in catalog.contenders for name in (model.name, *_rivals(model))}
    ours = [m for m in catalog.models if m not in catalog.custom and m.target.name in catalog.built_in_inputs]
    return [
        _baselines_step([catalog.baselines(target) for target in catalog.targets.values()]),
        *(_model_step(m, m.name in at_the_gate, m in ours) for m in catalog.models),
    ]
