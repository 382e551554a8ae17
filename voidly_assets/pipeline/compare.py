"""Comparing any two models or baselines of a folder, and each of the user's with its champion."""

from collections.abc import Iterator
from difflib import get_close_matches

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.evaluation.difference import Difference, longest_test, paired_difference
from voidly_assets.evaluation.scorer import Comparison
from voidly_assets.gate.champions import champion_on
from voidly_assets.gate.explain import markdown_table
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.baselines import KNOWABLE, SEES_THE_FUTURE, holder_name
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.declaration import Model
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.deciding import LEDGER
from voidly_assets.pipeline.inputs import baselines_part, load_predictions, scored
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.forecast import MODEL_RUNS, PREDICTIONS

BASELINES = (*KNOWABLE, SEES_THE_FUTURE)


def find_model(catalog: Catalog, name: str) -> Model:
    models = {model.name: model for model in catalog.models}
    if name not in models:
        close = get_close_matches(name, [*models, *BASELINES])
        hint = f"did you mean {' or '.join(close)}?" if close else "the table model_runs lists them."
        raise InputError(" ".join([f"there is no model {name!r}: {hint}", *catalog.broken_files]))
    return models[name]


def caveat(run: Run, model: Model) -> str | None:
    """Why its figures may flatter it."""
    clean = audited(run, model)[0]
    if clean is None:
        return f"{model.name} has not been through the leakage audit, so its figures may flatter it."
    return None if clean else f"{model.name} failed the leakage audit, so its figures mean nothing."


def why_unscored(run: Run, name: str) -> str:
    reasons = run.store.relation(MODEL_RUNS, name).project("reason").fetchall()
    return next((reason for (reason,) in reasons if reason), "it has not been trained yet")


def _predictions(run: Run, name: str, part: str) -> pd.DataFrame:
    rows = run.store.read(PREDICTIONS, part) if run.store.files(PREDICTIONS, part) else pd.DataFrame()
    if rows.empty:
        raise InputError(f"{name} has no predictions: {why_unscored(run, name)}")
    return rows[rows["model"] == name]


def _strongest_baseline(run: Run, target: Target) -> str:
    holder = holder_name(target.name)
    rivals = load_predictions(run, target, [holder] if run.store.files(PREDICTIONS, holder) else [])
    if not rivals:
        raise InputError(f"the baselines of {target.name} have not been scored")
    return Comparison.of(rivals, longest_test(rivals)).strongest_baseline()


def compare(run: Run, catalog: Catalog, a: str, b: str, target: str | None = None) -> Difference:
    """Every target has the baselines, so two of those need `target`."""
    if a == b:
        raise InputError("name two different models")
    models = [find_model(catalog, name) for name in (a, b) if name not in BASELINES]
    targets = sorted({model.target.name for model in models} | ({target} if target else set()))
    if len(targets) > 1:
        raise InputError(f"only forecasts of one target can be compared, not {' and '.join(targets)}")
    if not targets or targets[0] not in catalog.targets:
        raise InputError(
            f"two baselines need one of these as their target: {', '.join(sorted(catalog.targets))}"
        )
    shared = baselines_part(catalog.targets[targets[0]])
    predictions = {name: _predictions(run, name, shared if name in BASELINES else name) for name in (a, b)}
    caveats = [text for model in models if (text := caveat(run, model))]
    if SEES_THE_FUTURE in (a, b):
        caveats.append(f"{SEES_THE_FUTURE} reads days that have not happened, so nobody could use it.")
    if {a, b} & set(KNOWABLE):
        strongest = _strongest_baseline(run, catalog.targets[targets[0]])
        if strongest not in (a, b):
            caveats.append(f"The baseline to beat is {strongest}, which is stronger.")
    return paired_difference(predictions, run.settings, caveats)


def _rival(run: Run, catalog: Catalog, model: Model) -> tuple[str, str]:
    """Who it is, and what it is to the model."""
    ledger, target = Ledger(run.store), model.target.name
    champion = champion_on(ledger, target).model
    if champion == model.name:
        return ledger.changes(target)[-1]["replaces"], "the champion before it"
    if any(other.name == champion for other in catalog.models):
        return champion, "the champion"
    return _strongest_baseline(run, model.target), "the strongest baseline, as its target has no champion"


def against_champions(run: Run, catalog: Catalog) -> Iterator[tuple[str, str, Difference | None]]:
    """For each of the user's models that was scored: its name, a sentence, and any figures."""
    for model in scored(run, catalog.custom):
        try:
            rival, role = _rival(run, catalog, model)
            found = compare(run, catalog, model.name, rival)
        except InputError as obstacle:
            yield model.name, f"Not compared with the champion: {obstacle}", None
        else:
            yield model.name, f"Against {role}: {found.sentence}", found


def steps(catalog: Catalog) -> list[Step]:
    targets = {model.target.name for model in catalog.custom}

    @step(
        "gate",
        deps=["champions"],
        stored=["baselines", "leakage_audit", *(m.name for m in catalog.models if m.target.name in targets)],
        records=LEDGER,
        settings=["backtest", "scoring"],
    )
    def own_models(run: Run) -> Summary:
        """Each of your models against its target's champion, paired on the same rows."""
        metrics, markdown = {}, {}
        for name, sentence, found in against_champions(run, catalog):
            markdown[name] = sentence
            if found:
                markdown[name] += f"\n\n{as_table(found.overall)}"
                metrics[f"brier_skill/{name}"] = found.skill.value
        return Summary(metrics, markdown)

    return [own_models] if targets else []


def as_table(figures: pd.DataFrame) -> str:
    def cell(value: object) -> object:
        if isinstance(value, float):
            return "undefined" if pd.isna(value) else f"{value:.4f}"
        return value.date() if isinstance(value, pd.Timestamp) else value

    return markdown_table(list(figures.columns), (map(cell, row) for row in figures.itertuples(index=False)))
