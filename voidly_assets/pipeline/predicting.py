"""The daily step that asks each stored model about today."""

from datetime import date

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.features.declaration import END_OF_DAY
from voidly_assets.gate.ledger import Ledger
from voidly_assets.gate.reigns import reign_on
from voidly_assets.models.atlas import FORECAST_V1, TRAJECTORY
from voidly_assets.models.backtest import TrainedModel, assemble, predict, raise_to_floor
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.coherence import reconciled, reconciled_paths
from voidly_assets.models.declaration import Model
from voidly_assets.models.drivers import drivers
from voidly_assets.models.pooled import INCIDENT_POOLED
from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.models.storage import load_model
from voidly_assets.models.trajectory import Trajectory
from voidly_assets.pipeline.inputs import scored
from voidly_assets.pipeline.scrutiny import audited
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LABELS, LATEST_PREDICTIONS, MODEL_RUNS, SCOPES, TRAJECTORIES

ALL_PREDICTED = Check("all_predicted", "Every stored model could be opened and asked.")


def _todays_inputs(run: Run, model: Model, as_of: date) -> pd.DataFrame:
    def today(table: Table, part: str) -> pd.DataFrame:
        return run.store.relation(table, part).filter(f"day = '{as_of}' AND hour = {END_OF_DAY}").df()

    if (labels := today(LABELS, model.target.name)).empty:
        return labels
    data = assemble(model, labels, [today(FEATURES, features.name) for features in model.features])
    return data.inputs[data.rows["covered"]]


def _forecast(model: Model, trained: TrainedModel, inputs: pd.DataFrame) -> pd.DataFrame:
    return inputs[["day", "country"]].assign(
        model=model.name,
        target=model.target.name,
        p=predict(trained.learner, inputs),
        threshold=trained.thresholds.of(inputs["country"]),
        drivers=drivers(trained, inputs),
    )


def steps(catalog: Catalog) -> list[Step]:
    @step(
        "uncertainty",
        deps=[
            "labels",
            "onset_skill",
            "champions",
            *(features.asset_name for features in catalog.feature_sets.values()),
        ],
        tables=[LATEST_PREDICTIONS, TRAJECTORIES],
        kinds=["xgboost", "scikitlearn"],
        checks=[ALL_PREDICTED],
    )
    def latest_predictions(run: Run) -> Summary:
        store, as_of = run.store, run.as_of
        scopes = store.read(SCOPES).set_index("model")["scope"]
        trained_as_of = store.read(MODEL_RUNS).set_index("model")["as_of"]
        if (trained_as_of > pd.Timestamp(as_of)).any():
            raise InputError(f"the stored models have seen days after {as_of}: retrain them for that day")
        found: dict[str, pd.DataFrame] = {}
        paths, faults = pd.DataFrame(), []
        for model in scored(run, (m for m in catalog.models if m.name in scopes and m.family != "reference")):
            inputs = _todays_inputs(run, model, as_of)
            if inputs.empty or audited(run, model)[0] is False:
                continue
            try:
                trained = load_model(store.work, model)
                rows = _forecast(model, trained, inputs)
            except Exception as error:  # One model's fault must not cost the others their forecasts.
                faults.append(f"{model.name}: {type(error).__name__}: {error}")
                continue
            rows = rows.assign(trained_as_of=trained_as_of[model.name], scope=scopes[model.name])
            shorter = found.get(model.at_least or "")
            found[model.name] = rows if shorter is None else raise_to_floor(rows, shorter, ["country"])
            if model is TRAJECTORY[0] and isinstance(trained.learner, Trajectory):
                paths = trained.learner.path(inputs)
        latest = pd.DataFrame()
        if found:
            latest = pd.concat(found.values(), ignore_index=True).rename(columns={"p": "own_p"})
            champion = reign_on(Ledger(store).entries(INCIDENT_7DAY.name), FORECAST_V1.name, as_of).model
            answers = latest[latest["model"].isin([champion, INCIDENT_POOLED.name])]
            week = (
                answers.sort_values("model", key=lambda model: model != champion)
                .groupby("country")["own_p"]
                .first()
            )
            latest = reconciled(latest, week)
            paths = reconciled_paths(paths, latest, week) if len(paths) else paths
        store.write(LATEST_PREDICTIONS, latest)
        store.write(TRAJECTORIES, paths)
        return Summary(
            {"models": len(found)}, findings={ALL_PREDICTED.name: Finding(not faults, "; ".join(faults))}
        )

    return [latest_predictions]
