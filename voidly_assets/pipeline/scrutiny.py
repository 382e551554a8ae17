"""Steps that try to show a model wrong: the leakage audit, the placebo, and the sentence that sums up."""

from functools import partial
from typing import Any

import pandas as pd

from voidly_assets.evaluation.audit import Subject, audit, audit_of
from voidly_assets.evaluation.placebo import run_placebo
from voidly_assets.evaluation.scope import LEAKS, placebo_summary, scope_sentence
from voidly_assets.evaluation.scorecard import label_dynamics, scorecards
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.pipeline.inputs import load_history, load_labels, scored
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import (
    LABELS,
    LEAKAGE_AUDIT,
    MODEL_RUNS,
    PLACEBO,
    PREDICTIONS,
    SCOPES,
    SCORES,
    SPLITS,
)

NO_LEAK = Check("no_leak", "No built-in feature or label depends on a later day.", blocking=True)
NO_CUSTOM_LEAK = Check("no_custom_leak", "Nor do your own. A model that does cannot be promoted.")


def audited(run: Run, model: Model) -> tuple[bool | None, str]:
    if model.sees_the_future:
        return False, "it reads a label that is not yet known"
    return audit_of(run.store.read(LEAKAGE_AUDIT), model.inputs)


def _audit_step(catalog: Catalog) -> Step:
    sets = catalog.feature_sets.values()

    @step(
        "features",
        deps=["labels", *(features.asset_name for features in sets)],
        tables=[LEAKAGE_AUDIT],
        checks=[NO_LEAK, NO_CUSTOM_LEAK],
        weekly=True,
    )
    def leakage_audit(run: Run) -> Summary:
        read = run.store.read
        subjects = [Subject("features", f.name, partial(read, FEATURES, f.name), f.rows) for f in sets]
        subjects += [
            Subject("labels", n, partial(load_labels, run, n), t.labels) for n, t in catalog.targets.items()
        ]
        results = audit(load_history(run), subjects)
        run.store.write(LEAKAGE_AUDIT, results)
        failed = results[~results["passed"].fillna(True)]
        ours = failed["name"].isin(catalog.built_in_inputs)
        findings = {
            check.name: Finding(rows.empty, "; ".join(rows["name"] + ": " + rows["detail"]))
            for check, rows in ((NO_LEAK, failed[ours]), (NO_CUSTOM_LEAK, failed[~ours]))
        }
        return Summary({"passed": int(results["passed"].sum()), "failed": len(failed)}, findings=findings)

    return leakage_audit


def _placebo_step(catalog: Catalog) -> Step:
    @step("forecast", deps=[model.name for model in catalog.contenders], tables=[PLACEBO], weekly=True)
    def placebo(run: Run) -> None:
        models = scored(run, catalog.contenders)
        predictions = {model.name: run.store.read(PREDICTIONS, model.name) for model in models}
        run.store.write(PLACEBO, run_placebo(load_history(run), models, predictions, run.store.read(SPLITS)))

    return placebo


def _scope_step(catalog: Catalog) -> Step:
    @step(
        "benchmark",
        deps=["placebo", "leakage_audit", *(model.name for model in catalog.models)],
        tables=[SCOPES],
        publishes=[names.ONSET_SKILL],
        weekly=True,
    )
    def onset_skill(run: Run) -> Summary:
        """What each model can and cannot tell: at onsets, within a country, and against the placebo."""
        cards, runs = scorecards(run.store.read(SCORES)), run.store.read(MODEL_RUNS)
        placebos = {name: placebo_summary(rows) for name, rows in run.store.read(PLACEBO).groupby("model")}
        models: dict[str, dict[str, Any]] = {}
        for model in scored(run, catalog.models):
            card, placebo = cards[model.name, model.target.name], placebos.get(model.name)
            leaks = audited(run, model)[0] is False
            sentence = scope_sentence(model, card, placebo, run.settings.gate.min_positives)
            cuts = card[model.headline]
            models[model.name] = {
                "target": model.target.name,
                "question": model.target.question,
                "scope": LEAKS if leaks else sentence,
                "leaks": leaks,
                "protocol": model.headline,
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
    return [_audit_step(catalog), _placebo_step(catalog), _scope_step(catalog)]
