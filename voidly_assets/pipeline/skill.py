"""Steps that say what each model can tell: the placebo, and the sentence that sums up."""

from typing import Any

import pandas as pd

from voidly_assets.evaluation.placebo import run_placebo
from voidly_assets.evaluation.scope import LEAKS, placebo_summary, scope_sentence
from voidly_assets.evaluation.scorecard import label_dynamics, scorecards
from voidly_assets.features.declaration import HISTORY_INPUTS
from voidly_assets.models.catalog import Catalog
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.inputs import DEFINING, fits_in_use, load_history, scored
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.tables.forecast import (
    LABELS,
    MODEL_RUNS,
    PLACEBO,
    PREDICTIONS,
    SCOPES,
    SCORES,
    SPLITS,
)
from voidly_assets.tables.incidents import REVIEWS


def _placebo_step(catalog: Catalog) -> Step:
    @step(
        "forecast",
        deps=[*HISTORY_INPUTS, "splits", *(model.name for model in catalog.contenders)],
        records=[REVIEWS],
        settings=[*DEFINING, "backtest", "scoring"],
        tables=[PLACEBO],
        weekly=True,
    )
    def placebo(run: Run) -> None:
        models = scored(run, catalog.contenders)
        predictions = {model.name: run.store.read(PREDICTIONS, model.name) for model in models}
        run.store.write(PLACEBO, run_placebo(load_history(run), models, predictions, run.store.read(SPLITS)))

    return placebo


def _scope_step(catalog: Catalog) -> Step:
    @step(
        "benchmark",
        settings=["scoring"],
        deps=["placebo", "labels", "leakage_audit", *(model.name for model in catalog.models)],
        tables=[SCOPES],
        publishes=[names.ONSET_SKILL],
        weekly=True,
    )
    def onset_skill(run: Run) -> Summary:
        """What each model can and cannot tell: at onsets, within a country, and against the placebo."""
        cards, runs = scorecards(run.store.read(SCORES)), run.store.read(MODEL_RUNS)
        placebos = {name: placebo_summary(rows) for name, rows in run.store.read(PLACEBO).groupby("model")}
        models: dict[str, dict[str, Any]] = {}
        trained = fits_in_use(run)
        for model in (model for model in catalog.models if model.name in trained):
            card, placebo = cards[model.name, model.target.name], placebos.get(model.name)
            leaks = audited(run, model)[0] is False
            sentence = scope_sentence(model, card, placebo, run.settings.gate.min_positives)
            cuts = card[model.headline]
            tested = run.store.relation(PREDICTIONS, model.name).filter(f"protocol = '{model.headline}'")
            models[model.name] = {
                "family": model.family,
                "target": model.target.name,
                "question": model.target.question,
                "scope": LEAKS if leaks else sentence,
                "leaks": leaks,
                "protocol": model.headline,
                "window": tested.aggregate("min(day), max(day)").fetchall()[0],
                **{
                    cut: cuts.get(cut) for cut in ("all", "onset", "recovery", "hard", "transition", "alerts")
                },
                "folds": {cut: figures for cut, figures in cuts.items() if cut.startswith("fold_")},
                "reliability": [figures for cut, figures in cuts.items() if cut.startswith("reliability_")],
                "shuffled": card.get("shuffled", {}).get("all"),
                "placebo": placebo,
                "label": label_dynamics(run.store.read(LABELS, model.target.name)),
            }
        scopes = pd.DataFrame(
            [(name, entry["scope"]) for name, entry in models.items()], columns=SCOPES.names
        )
        run.store.write(SCOPES, scopes)
        unscored = runs.loc[runs["status"] != "scored", ["model", "status", "reason"]].to_dict("records")
        publish(run, names.ONSET_SKILL, {"models": models, "not_scored": unscored})
        contenders = [model.name for model in catalog.contenders if model.name in models]
        return Summary(markdown={"scope": "\n".join(f"- `{n}`: {models[n]['scope']}" for n in contenders)})

    return onset_skill


def steps(catalog: Catalog) -> list[Step]:
    return [_placebo_step(catalog), _scope_step(catalog)]
