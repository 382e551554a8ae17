"""The daily step that asks each fit in use about today."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

import pandas as pd

from voidly_assets.features.declaration import END_OF_DAY
from voidly_assets.models.atlas import TRAJECTORY
from voidly_assets.models.backtest import TrainedModel, assemble, predict, raise_to_floor
from voidly_assets.models.baselines import holder_name
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.coherence import reconciled, reconciled_paths
from voidly_assets.models.declaration import Model
from voidly_assets.models.drivers import drivers
from voidly_assets.models.fits import fit_path, unpack
from voidly_assets.models.pooled import INCIDENT_POOLED
from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.models.trajectory import Trajectory
from voidly_assets.pipeline.audit import audited
from voidly_assets.pipeline.inputs import DEFINING, fits_in_use
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.tables.declaration import Table
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import LABELS, LATEST_PREDICTIONS, SCOPES, TRAJECTORIES, WITHHELD_FORECASTS
from voidly_assets.tables.gate import CHAMPIONS

ALL_PREDICTED = Check("all_predicted", "Whether there are fits, and each could be used for today.")
REDEFINED = "its target has been redefined since it was trained"
RETRAIN = "Run the job weekly_benchmark, or `voidly run` without --select."


_unpacked = lru_cache(maxsize=64)(unpack)
"""So that fits can be opened before the step begins."""


def _trained(run: Run, model: Model, fit: dict[str, Any]) -> TrainedModel:
    trained: TrainedModel = _unpacked(fit_path(run.store.work, model.name, fit["fit_id"]).read_bytes(), model)
    return trained


def _open_fits(models: Sequence[Model], run: Run) -> None:
    fits = fits_in_use(run)
    for model in (model for model in models if model.name in fits):
        _trained(run, model, fits[model.name])


def _refusal(run: Run, model: Model, fit: dict[str, Any]) -> str | None:
    if fit["definition"] != model.target.definition(run.settings):
        return REDEFINED
    if fit["trained_as_of"] > run.as_of:
        return f"it has seen days after {run.as_of}"
    return "it failed the leakage audit" if audited(run, model)[0] is False else None


def _forecast(model: Model, trained: TrainedModel, inputs: pd.DataFrame) -> pd.DataFrame:
    return inputs[["day", "country"]].assign(
        model=model.name,
        target=model.target.name,
        p=predict(trained.learner, inputs),
        threshold=trained.thresholds.of(inputs["country"]),
        drivers=drivers(trained, inputs),
    )


def _answers(latest: pd.DataFrame, champions: dict[str, str]) -> pd.Series:
    """Where the champion has no forecast, the pooled model stands in, or else the baseline."""
    rank = pd.Series(pd.NA, latest.index, dtype="Int64")
    rank[latest["model"] == latest["target"].map(holder_name)] = 2
    rank[latest["model"] == INCIDENT_POOLED.name] = 1
    rank[latest["model"] == latest["target"].map(champions)] = 0
    return (
        (rank == rank.groupby([latest["target"], latest["country"]]).transform("min"))
        .fillna(False)
        .astype(bool)
    )


def steps(catalog: Catalog) -> list[Step]:
    models = [model for model in catalog.models if model.family != "reference" or model.role == "holder"]

    @step(
        "uncertainty",
        deps=[
            "labels",
            "champions",
            *(features.asset_name for model in models for features in model.features),
        ],
        stored=["onset_skill", "leakage_audit", *(model.name for model in models)],
        settings=DEFINING,
        tables=[LATEST_PREDICTIONS, TRAJECTORIES, WITHHELD_FORECASTS],
        kinds=["xgboost", "scikitlearn"],
        checks=[ALL_PREDICTED],
        typical_seconds=1.5,
        preload=partial(_open_fits, models),
    )
    def latest_predictions(run: Run) -> Summary:
        store, as_of, fits = run.store, run.as_of, fits_in_use(run)
        scopes = dict(store.relation(SCOPES).fetchall())

        def today(table: Table, part: str | None = None) -> pd.DataFrame:
            return store.relation(table, part).filter(f"day = '{as_of}' AND hour = {END_OF_DAY}").df()

        labels, features = today(LABELS), cache(partial(today, FEATURES))
        found: dict[str, pd.DataFrame] = {}
        paths, withheld = pd.DataFrame(), {}
        for model in (model for model in models if model.name in fits and model.name in scopes):
            fit = fits[model.name]
            if refusal := _refusal(run, model, fit):
                withheld[model.name] = refusal
                continue
            try:
                asked = labels[labels["target"] == model.target.name]
                data = assemble(model, asked, [features(own.name) for own in model.features])
                if (inputs := data.inputs[data.rows["covered"]]).empty:
                    continue
                trained = _trained(run, model, fit)
                rows = _forecast(model, trained, inputs)
            except Exception as error:  # One model's fault must not cost the others their forecasts.
                withheld[model.name] = f"{type(error).__name__}: {error}"
                continue
            rows = rows.assign(
                scope=scopes[model.name], **{n: fit[n] for n in ("trained_as_of", "fit_id", "definition")}
            )
            shorter = found.get(model.at_least or "")
            found[model.name] = rows if shorter is None else raise_to_floor(rows, shorter, ["country"])
            if model is TRAJECTORY[0] and isinstance(trained.learner, Trajectory):
                paths = trained.learner.path(inputs)

        latest = pd.DataFrame()
        if found:
            latest = pd.concat(found.values(), ignore_index=True).rename(columns={"p": "own_p"})
            latest["answers"] = _answers(
                latest, dict(store.relation(CHAMPIONS).project("target, model").fetchall())
            )
            week = latest[latest["answers"] & (latest["target"] == INCIDENT_7DAY.name)].set_index("country")[
                "own_p"
            ]
            latest = reconciled(latest, week)
            paths = reconciled_paths(paths, latest, week) if len(paths) else paths
        store.write(LATEST_PREDICTIONS, latest)
        store.write(TRAJECTORIES, paths)
        store.write(WITHHELD_FORECASTS, pd.DataFrame(withheld.items(), columns=WITHHELD_FORECASTS.names))
        return Summary(
            {"models": len(found)},
            findings={ALL_PREDICTED.name: _finding(withheld, bool(scopes) and not fits)},
        )

    return [latest_predictions]


def _finding(withheld: dict[str, str], fits_are_gone: bool) -> Finding:
    if fits_are_gone:
        return Finding(False, f"no model has a fit. {RETRAIN}")
    reasons = dict.fromkeys(withheld.values())
    said = [
        f"no forecast from {', '.join(m for m in withheld if withheld[m] == why)}: {why}." for why in reasons
    ]
    return Finding(not withheld, " ".join([*said, RETRAIN] if REDEFINED in reasons else said))
