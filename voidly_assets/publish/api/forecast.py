"""Forecasts, and how well their models do."""

from datetime import UTC, datetime
from statistics import fmean
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from voidly_assets.publish import names
from voidly_assets.publish.api import fields
from voidly_assets.publish.api.published import (
    CountryCode,
    CountryFilter,
    Format,
    Published,
    bad_filter,
    country_filter,
    country_in,
    listing,
    stamp,
)
from voidly_assets.publish.api.replies import Classified, SevenDays, problems
from voidly_assets.publish.folder import Document, without
from voidly_assets.publish.report.datasets import forecast_rows
from voidly_assets.publish.trust import forecasts_like

router = APIRouter(prefix="/v1", tags=["Forecasts"])
WEEK = 7
CONFIDENCE = "1 less the uncertainty score: a rule of thumb, not the chance that the forecast is right."


def _predicted(today: Document, country: Document, forecast: Document | None, holder: Document) -> Document:
    if forecast is None:
        unwatched = f"{country['country_name']} ({country['country']}) is not among the watched countries"
        uncovered = f"{holder['model']} does not cover it" if country["watched"] else unwatched
        cause = holder["no_forecast"] or uncovered
        raise HTTPException(404, f"there is no forecast for {country['country']}: {cause}")
    return {
        **stamp(today),
        "country": country["country"],
        "country_name": country["country_name"],
        "model_version": forecast["model"],
        **without(forecast, "model"),
        "track_record": forecasts_like(today["models"][forecast["model"]], forecast["p"]),
    }


def _each_day(trajectory: Document | None) -> list[Document]:
    """Drivers are worked out for the first day only."""
    if trajectory is None:
        return []
    return [
        {
            "day": day["lead"],
            "date": day["day"],
            "risk": day["p"],
            "band": [day["lower"], day["upper"]],
            "drivers": trajectory["drivers"] if day["lead"] == 1 else [],
        }
        for day in trajectory["days"][:WEEK]
    ]


@router.get("/forecast/{cc}/7day", response_model=SevenDays, responses=problems(404))
def seven_day_forecast(cc: CountryCode, published: Published) -> Document:
    """The champion's chance of a detected incident in the next 7 days, and the chance on each day.

    Only likely and confirmed incidents count. Standing blocking is a level, not an incident.
    """
    today = published.read(names.FORECASTS)
    country, target = country_in(today, cc), today["seven_day_target"]
    reply = _predicted(today, country, country["champions"].get(target), today["champions"][target])
    days = _each_day(country["trajectory"])
    peak = max(days, key=lambda day: day["risk"], default={})
    doubts = published.read_if_published(names.UNCERTAINTY).get("countries", {})
    doubt = doubts.get(country["country"], {}).get("models", {}).get(reply["model_version"])
    return without(reply, "p", "interval", "drivers") | {
        "risk_7day": reply["p"],
        "aci": reply["interval"],
        "forecast": days,
        "forecast_scope": [model["scope"] for model in today["trajectory"][:2] if model["scope"]],
        "summary": {
            "max_risk": peak.get("risk"),
            "max_risk_day": peak.get("day"),
            "avg_risk": fmean(day["risk"] for day in days) if days else None,
            "key_drivers": reply["drivers"],
        },
        "confidence": 1 - doubt["score"] if doubt else None,
        "confidence_note": CONFIDENCE,
        "other_targets": without(country["champions"], target),
        "generated_at": datetime.fromtimestamp(published.path(names.FORECASTS).stat().st_mtime, UTC),
    }


@router.get("/classifier/score/{cc}", response_model=Classified, responses=problems(404))
def classifier_score(cc: CountryCode, published: Published) -> Document:
    """The chance that the as-of day turns out to be part of a detected incident."""
    today = published.read(names.FORECASTS)
    country = country_in(today, cc)
    reply = _predicted(today, country, country["classifier"], today["classifier"])
    return without(reply, "p") | {"score": reply["p"], "alert": reply["p"] >= reply["threshold"]}


@router.get("/forecasts", response_model=fields.Forecasts, responses=problems(csv=True))
def forecasts(
    published: Published,
    country: CountryFilter = None,
    family: Annotated[str | None, Query(description="Only this family, such as `per_domain`")] = None,
    model: Annotated[str | None, Query(description="Only this model")] = None,
    target: Annotated[str | None, Query(description="Only this target")] = None,
    format: Format = "json",
) -> Document | Response:
    """Today's forecasts by every scored model: by site, app, method, region, hour and the rest."""
    today = published.read(names.FORECASTS)
    rows = forecast_rows(today)
    wanted = {"family": family, "model": model, "target": target}
    known = {name: sorted({row[name] for row in rows} - {None}) for name in wanted}
    for name, value in wanted.items():
        if value is not None and value not in known[name]:
            raise bad_filter(name, value, f"no such forecast today; choose from {', '.join(known[name])}")
    wanted["country"] = country_filter(country)
    rows = [row for row in rows if all(value in (None, row[name]) for name, value in wanted.items())]
    return listing(stamp(today) | {"families": known["family"]}, "forecasts", rows, format)


@router.get("/forecast/model/info", response_model=fields.ModelInfo)
def model_info(published: Published) -> Document:
    """The 7-day champion. `metrics` are forward ones; `shuffled_leaky` only measures a leak."""
    today, skill = published.read(names.FORECASTS), published.read(names.ONSET_SKILL)
    target = today["seven_day_target"]
    champion = today["champions"][target]
    scored = skill["models"].get(champion["model"], {})
    return {
        **stamp(today),
        "target": target,
        **champion,
        "model_version": champion["model"],
        "evaluated_as_of": skill["as_of"],
        "metrics": scored.get("all"),
        **{field: scored.get(field) for field in ("protocol", "window", "onset", "alerts", "placebo")},
        "shuffled_leaky": scored.get("shuffled"),
        "champions": today["champions"],
    }


@router.get("/forecast/v2-momentum/info", response_model=fields.Momentum)
def v2_momentum_info(published: Published) -> Document:
    """Forecast v2 against v1: the summary, the `gate`, and both models' `onset_skill`."""
    summary, skill = published.read(names.MOMENTUM_SUMMARY), published.read(names.ONSET_SKILL)
    compared = summary.get("forward", {}).get("rolling", ())
    return summary | {
        "gate": without(published.read(names.MOMENTUM_GATE), "credits"),
        "onset_skill": {name: model for name, model in skill["models"].items() if name in compared},
    }


@router.get("/forecast/onset-skill", response_model=fields.OnsetSkill)
def onset_skill(published: Published) -> Document:
    """What each model can tell: overall, on calm days, within a country, and against the placebo."""
    return published.read(names.ONSET_SKILL)
