"""Today's forecasts by country, as the API and the report show them."""

import json
from collections import defaultdict

from voidly_assets.countries import country_name
from voidly_assets.models.atlas import CLASSIFIER_V3_3, FORECAST_V1, MULTI_HORIZON, TRAJECTORY
from voidly_assets.models.pooled import INCIDENT_POOLED
from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.publish.folder import Document, records
from voidly_assets.store import Store
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LATEST_PREDICTIONS, TRAJECTORIES
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.uncertainty import FORECASTS

BASELINE = "country_base_rate"
NOT_EARNED = "no model has earned the place of the baseline"


def _holder(model: str, skill: Document, forecasting: set[str]) -> Document:
    """A model's scope sentence, and why it has no forecasts if it has none."""
    scored = skill["models"].get(model, {})
    reasons = {run["model"]: f"{model} {run['status']}: {run['reason']}" for run in skill["not_scored"]}
    reasons[BASELINE] = NOT_EARNED
    lack = f"{model} failed the leakage audit" if scored.get("leaks") else f"{model} has no forecast today"
    return {
        "model": model,
        "question": scored.get("question"),
        "scope": scored.get("scope"),
        "no_forecast": None if model in forecasting else reasons.get(model, lack),
    }


def _champions(store: Store, skill: Document, forecasting: set[str]) -> dict[str, Document]:
    """The 7-day target comes first, and is there even before its first decision."""
    default: Document = {"model": FORECAST_V1.name, "since": None, "decision_id": None}
    reigns = {FORECAST_V1.target.name: default}
    reigns |= {reign.pop("target"): reign for reign in records(store.relation(CHAMPIONS))}
    questions = {FORECAST_V1.target.name: FORECAST_V1.target.question}
    questions |= {model["target"]: model["question"] for model in skill["models"].values()}
    return {
        target: reign | _holder(reign["model"], skill, forecasting) | {"question": questions.get(target)}
        for target, reign in reigns.items()
    }


def _interval(p: float, logged: Document | None) -> Document | None:
    """The log keeps a day's first forecast. If a rerun has moved `p`, the half-width moves with it."""
    if logged is None or logged["half_width"] is None:
        return None
    return {
        "lower": max(p - logged["half_width"], 0.0),
        "upper": min(p + logged["half_width"], 1.0),
        "half_width": logged["half_width"],
        "alpha": logged["alpha"],
        "prediction_set": logged["prediction_set"] if logged["p"] == p else None,
    }


def _latest(store: Store, skill: Document) -> dict[str, dict[str, Document]]:
    """By model and country, less any model that a later retraining has skipped or found to leak."""
    sound = {name for name, model in skill["models"].items() if not model["leaks"]}
    rows = [row for row in records(store.relation(LATEST_PREDICTIONS)) if row["model"] in sound]
    log = records(store.relation(FORECASTS).filter(f"day = '{rows[0]['day']}'")) if rows else []
    logged = {(row["model"], row["country"]): row for row in log}
    latest: dict[str, dict[str, Document]] = defaultdict(dict)
    for row in rows:
        model, country = row["model"], row.pop("country")
        interval = _interval(row["p"], logged.get((model, country)))
        latest[model][country] = row | {"drivers": json.loads(row["drivers"]), "interval": interval}
    return latest


def forecasts_document(store: Store, skill: Document) -> Document:
    """`skill` is the onset-skill sidecar."""
    latest = _latest(store, skill)
    forecasting = set(latest)
    champions = _champions(store, skill, forecasting)
    paths = defaultdict(list)
    for day in records(store.relation(TRAJECTORIES).order("country, lead")):
        paths[day.pop("country")].append(day)
    watched = {row["country"] for row in records(store.relation(WATCHED_COUNTRIES))}

    def country(code: str) -> Document:
        held = {target: latest[champion["model"]].get(code) for target, champion in champions.items()}
        # Where the champion does not reach, the model that pools all countries answers.
        held[INCIDENT_7DAY.name] = held[INCIDENT_7DAY.name] or latest[INCIDENT_POOLED.name].get(code)
        first_day = latest[TRAJECTORY[0].name].get(code)
        return {
            "country": code,
            "country_name": country_name(code),
            "champions": {target: forecast for target, forecast in held.items() if forecast},
            "horizons": [latest[model.name][code] for model in MULTI_HORIZON if code in latest[model.name]],
            "classifier": latest[CLASSIFIER_V3_3.name].get(code),
            "trajectory": first_day and {"days": paths[code], "drivers": first_day["drivers"]},
        }

    codes = watched.union(
        latest[INCIDENT_POOLED.name], *(latest[champion["model"]] for champion in champions.values())
    )
    return {
        "seven_day_target": FORECAST_V1.target.name,
        "champions": champions,
        "classifier": _holder(CLASSIFIER_V3_3.name, skill, forecasting),
        "trajectory": [_holder(model.name, skill, forecasting) for model in TRAJECTORY],
        "countries": {code: country(code) for code in sorted(codes)},
    }
