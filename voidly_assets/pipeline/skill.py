"""Steps that say what each model can tell: the placebo, and the sentence that sums up."""

from functools import cache
from typing import Any

import pandas as pd

from voidly_assets.evaluation.placebo import Entrant, beside_the_model, recent_folds, score_worlds
from voidly_assets.evaluation.scope import LEAKS, placebo_summary, scope_sentence
from voidly_assets.evaluation.scorecard import label_dynamics, scorecards
from voidly_assets.evaluation.worlds import checkpoint, until
from voidly_assets.features.declaration import HISTORY_INPUTS
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.inputs import (
    DEFINING,
    fits_in_use,
    load_history,
    load_labels,
    load_splits,
    scored,
)
from voidly_assets.pipeline.lineage import cache_for
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.result_cache import NO_CACHE, ResultCache
from voidly_assets.tables.forecast import (
    LABELS,
    MODEL_RUNS,
    PLACEBO,
    PLACEBO_WORLDS,
    PREDICTIONS,
    SCOPES,
    SCORES,
)
from voidly_assets.tables.incidents import REVIEWS


def _worlds_step(catalog: Catalog) -> Step:
    def reusable(run: Run, model: Model) -> ResultCache:
        """A user's features or labels may read anything, so no earlier result holds for them."""
        has_our_inputs = catalog.built_in_inputs.issuperset(model.inputs)
        return cache_for(run, model in catalog.custom) if has_our_inputs else NO_CACHE

    @step(
        "forecast",
        deps=[*HISTORY_INPUTS, "labels", "splits"],
        records=[REVIEWS],
        settings=[*DEFINING, "backtest", "scoring"],
        tables=[PLACEBO_WORLDS],
        typical_seconds=30,
        weekly=True,
    )
    def placebo_worlds(run: Run) -> None:
        history = load_history(run)
        past = until(history, checkpoint(history.as_of))
        folds = {
            name: recent_folds(load_splits(run, catalog.targets[name]), load_labels(run, name), past)
            for name in {model.target.name for model in catalog.contenders}
        }
        tested = (model for model in catalog.contenders if len(folds[model.target.name]))
        entrants = [Entrant(model, folds[model.target.name], reusable(run, model)) for model in tested]
        run.store.write(PLACEBO_WORLDS, score_worlds(past, entrants))

    return placebo_worlds


def _placebo_step(catalog: Catalog) -> Step:
    @step(
        "forecast",
        deps=["placebo_worlds", *(model.name for model in catalog.contenders)],
        settings=["backtest", "scoring"],
        tables=[PLACEBO],
        weekly=True,
    )
    def placebo(run: Run) -> None:
        worlds = dict(iter(run.store.read(PLACEBO_WORLDS).groupby("model")))
        rows = [
            beside_the_model(worlds[model.name], run.store.read(PREDICTIONS, model.name), run.settings)
            for model in scored(run, catalog.contenders)
            if model.name in worlds
        ]
        run.store.write(PLACEBO, rows)

    return placebo


def _scope_step(catalog: Catalog) -> Step:
    @step(
        "benchmark",
        settings=["scoring"],
        deps=["placebo", "labels", "leakage_audit", *(model.name for model in catalog.models)],
        tables=[SCOPES],
        publishes=[names.ONSET_SKILL],
        typical_seconds=0.5,
        weekly=True,
    )
    def onset_skill(run: Run) -> Summary:
        """What each model can and cannot tell: at onsets, within a country, and against the placebo."""
        cards, runs = scorecards(run.store.read(SCORES)), run.store.read(MODEL_RUNS)
        placebos = {name: placebo_summary(rows) for name, rows in run.store.read(PLACEBO).groupby("model")}
        models: dict[str, dict[str, Any]] = {}
        trained, dynamics = (
            fits_in_use(run),
            cache(lambda target: label_dynamics(run.store.read(LABELS, target))),
        )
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
                "label": dynamics(model.target.name),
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
    return [_worlds_step(catalog), _placebo_step(catalog), _scope_step(catalog)]
