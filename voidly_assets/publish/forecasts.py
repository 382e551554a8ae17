"""Today's forecasts by country, as the API and the report show them."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from voidly_assets.countries import country_name
from voidly_assets.models.atlas import CLASSIFIER_V3_3, MULTI_HORIZON, TRAJECTORY
from voidly_assets.models.baselines import holder_name
from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.publish.folder import Document, records
from voidly_assets.publish.trust import judged, track_records
from voidly_assets.store import Store
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import LATEST_PREDICTIONS, TRAJECTORIES, WITHHELD_FORECASTS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.uncertainty import FORECASTS

LISTED = ("model", "target", "day", "p", "threshold", "answers")


def _holder(model: str, skill: Document, forecasting: set[str], withheld: Mapping[str, str]) -> Document:
    """A model's scope sentence, and why it has no forecasts if it has none."""
    scored = skill["models"].get(model, {})
    reasons = {run["model"]: f"{model} {run['status']}: {run['reason']}" for run in skill["not_scored"]}
    reasons |= {name: f"{name} has no forecast: {reason}" for name, reason in withheld.items()}
    return {
        "model": model,
        "question": scored.get("question"),
        "scope": scored.get("scope"),
        "no_forecast": None if model in forecasting else reasons.get(model, f"{model} has no forecast today"),
    }


def _champions(store: Store, skill: Document, holder: Callable[[str], Document]) -> dict[str, Document]:
    """The 7-day target comes first, and is there even before its first decision."""
    default: Document = {
        "model": holder_name(INCIDENT_7DAY.name),
        "since": None,
        "decision_id": None,
        "fit_id": None,
    }
    held = {INCIDENT_7DAY.name: default} | {
        row.pop("target"): row for row in records(store.relation(CHAMPIONS))
    }
    questions = {INCIDENT_7DAY.name: INCIDENT_7DAY.question}
    questions |= {model["target"]: model["question"] for model in skill["models"].values()}
    return {
        target: own | holder(own["model"]) | {"question": questions.get(target)}
        for target, own in held.items()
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


def _latest(store: Store) -> dict[str, dict[str, Document]]:
    """By model and country."""
    rows = records(store.relation(LATEST_PREDICTIONS))
    log = records(store.relation(FORECASTS).filter(f"day = '{rows[0]['day']}'")) if rows else []
    logged = {(row["model"], row["country"], row["definition"]): row for row in log}
    latest: dict[str, dict[str, Document]] = defaultdict(dict)
    for row in rows:
        model, country = row["model"], row.pop("country")
        interval = _interval(row["p"], logged.get((model, country, row["definition"])))
        latest[model][country] = row | {"drivers": json.loads(row["drivers"]), "interval": interval}
    return latest


def _model(scored: Document, track_record: Document, few: int) -> Document:
    described = {field: scored.get(field) for field in ("family", "question", "scope", "window")}
    return described | judged(scored, few) | track_record


def forecasts_document(store: Store, skill: Document, few: int) -> Document:
    """`skill` is the onset-skill sidecar. A model tested on `few` positives is not judged."""
    latest = _latest(store)
    withheld = dict(store.relation(WITHHELD_FORECASTS).fetchall())
    holder = partial(_holder, skill=skill, forecasting=set(latest), withheld=withheld)
    champions = _champions(store, skill, holder)
    answers = {
        (row["target"], code): row for own in latest.values() for code, row in own.items() if row["answers"]
    }
    paths = defaultdict(list)
    for day in records(store.relation(TRAJECTORIES).order("country, lead")):
        paths[day.pop("country")].append(day)
    watched = {row["country"] for row in records(store.relation(WATCHED_COUNTRIES))}

    def country(code: str) -> Document:
        first_day = latest[TRAJECTORY[0].name].get(code)
        return {
            "country": code,
            "country_name": country_name(code),
            "watched": code in watched,
            "champions": {target: answers[target, code] for target in champions if (target, code) in answers},
            "horizons": [latest[model.name][code] for model in MULTI_HORIZON if code in latest[model.name]],
            "classifier": latest[CLASSIFIER_V3_3.name].get(code),
            "trajectory": first_day and {"days": paths[code], "drivers": first_day["drivers"]},
        }

    codes = watched.union(code for _, code in answers)
    tracks = track_records(store)
    return {
        "seven_day_target": INCIDENT_7DAY.name,
        "champions": champions,
        "classifier": holder(CLASSIFIER_V3_3.name),
        "trajectory": [holder(model.name) for model in TRAJECTORY],
        "countries": {code: country(code) for code in sorted(codes)},
        "models": {name: _model(skill["models"].get(name, {}), tracks[name], few) for name in sorted(tracks)},
        "forecasts": [
            {"country": code} | {field: row[field] for field in LISTED}
            for _, own in sorted(latest.items())
            for code, row in sorted(own.items())
        ],
    }
