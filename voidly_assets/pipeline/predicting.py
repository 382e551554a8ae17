"""The daily step that asks each stored model about today."""

import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.features.declaration import END_OF_DAY
from voidly_assets.models.atlas import TRAJECTORY
from voidly_assets.models.backtest import assemble, predict, raise_to_floor
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.drivers import drivers
from voidly_assets.models.storage import load_model
from voidly_assets.models.trajectory import Trajectory
from voidly_assets.pipeline.inputs import scored
from voidly_assets.pipeline.scrutiny import audited
from voidly_assets.pipeline.step import Run, Step, Summary, step
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LABELS, LATEST_PREDICTIONS, MODEL_RUNS, SCOPES, TRAJECTORIES


def steps(catalog: Catalog) -> list[Step]:
    models = [model for model in catalog.models if model.family != "reference"]

    @step(
        "uncertainty",
        deps=["labels", "onset_skill", *(features.asset_name for features in catalog.feature_sets.values())],
        tables=[LATEST_PREDICTIONS, TRAJECTORIES],
        kinds=["xgboost", "scikitlearn"],
    )
    def latest_predictions(run: Run) -> Summary:
        store, as_of = run.store, run.as_of
        scopes = store.read(SCOPES).set_index("model")["scope"]
        trained_as_of = store.read(MODEL_RUNS).set_index("model")["as_of"]
        if (trained_as_of > pd.Timestamp(as_of)).any():
            raise InputError(f"the stored models have seen days after {as_of}: retrain them for that day")

        def today(table: Table, part: str) -> pd.DataFrame:
            return store.relation(table, part).filter(f"day = '{as_of}' AND hour = {END_OF_DAY}").df()

        found: dict[str, pd.DataFrame] = {}
        paths = pd.DataFrame()
        for model in scored(run, (model for model in models if model.name in scopes)):
            labels = today(LABELS, model.target.name)
            if labels.empty or audited(run, model)[0] is False:
                continue
            inputs = assemble(model, labels, [today(FEATURES, f.name) for f in model.features]).inputs
            trained = load_model(store.work, model)
            rows = inputs[["day", "country"]].assign(
                model=model.name,
                target=model.target.name,
                p=predict(trained.learner, inputs),
                threshold=trained.thresholds.of(inputs["country"]),
                trained_as_of=trained_as_of[model.name],
                drivers=drivers(trained, inputs),
                scope=scopes[model.name],
            )
            shorter = found.get(model.at_least or "")
            found[model.name] = rows if shorter is None else raise_to_floor(rows, shorter, ["country"])
            if model is TRAJECTORY[0] and isinstance(trained.learner, Trajectory):
                paths = trained.learner.path(inputs)
        store.write(LATEST_PREDICTIONS, pd.concat(found.values()) if found else pd.DataFrame())
        store.write(TRAJECTORIES, paths)
        return Summary({"models": len(found)})

    return [latest_predictions]
