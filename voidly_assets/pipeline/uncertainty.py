"""The daily steps from today's predictions to how far they can be trusted."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.gate.explain import markdown_table
from voidly_assets.models.atlas import CLASSIFIER_V3_3, FORECAST_V1, MULTI_HORIZON
from voidly_assets.models.baselines import holder_name
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.questions import INCIDENT_7DAY
from voidly_assets.models.targets import Target
from voidly_assets.pipeline.inputs import DEFINING
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.tables.evidence import AS_OF, COUNTRY_DAY
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.forecast import FITS
from voidly_assets.tables.gate import CHAMPIONS
from voidly_assets.tables.uncertainty import (
    CALIBRATION_DRIFT,
    CONFORMAL_COVERAGE,
    FORECASTS,
    OUTCOMES,
    RISK_COVERAGE,
    UNCERTAINTY,
)
from voidly_assets.uncertainty.coverage import ALL, coverage
from voidly_assets.uncertainty.document import CAVEATS, LEADERBOARD, Entry, drift_state, ranked_countries
from voidly_assets.uncertainty.drift import monitor
from voidly_assets.uncertainty.log import ForecastLog
from voidly_assets.uncertainty.surface import BESIDE_CHAMPION, surface

NO_COUNTRY = "no country is watched"
EVIDENCE_AGE = Check("evidence_age", "Whether every scored country has recent evidence.")
DRIFT_IS_FRESH = Check(
    "drift_is_fresh", "Whether the drift result is for the as-of day, and that day is recent."
)
SHOWN = 10
SETTINGS = (*DEFINING, "uncertainty")
TARGETS = [model.target for model in (*MULTI_HORIZON, CLASSIFIER_V3_3)]


def _champions(run: Run) -> dict[str, str]:
    held = dict(run.store.relation(CHAMPIONS).project("target, model").fetchall())
    return {INCIDENT_7DAY.name: holder_name(INCIDENT_7DAY.name)} | held


def _log(run: Run, targets: Iterable[Target]) -> ForecastLog:
    return ForecastLog(
        run.store, run.as_of, {target.name: target.definition(run.settings) for target in targets}
    )


def _watched(run: Run) -> set[str]:
    return set(run.store.read(WATCHED_COUNTRIES)["country"])


def _five_models(run: Run) -> tuple[list[str], pd.DataFrame, list[str]]:
    """Their names, champion first; their log; and the countries to score.

    A country that falls silent stops being watched, so one that ever was stays, unless the
    settings name the countries.
    """
    models = [_champions(run)[INCIDENT_7DAY.name], *BESIDE_CHAMPION]
    logged = _log(run, TARGETS).read(models)
    former = (
        () if run.settings.watch.countries else logged.loc[logged["model"] != models[0], "country"].unique()
    )
    return models, logged, sorted(_watched(run).union(former))


def _is_adaptive(model: str, target: str) -> bool:
    return target == INCIDENT_7DAY.name and model not in BESIDE_CHAMPION


def _forecasts_step(targets: Sequence[Target], models: Sequence[str]) -> Step:
    @step(
        "uncertainty",
        deps=["latest_predictions", "champions", "labels"],
        stored=models,
        settings=SETTINGS,
        tables=[FORECASTS, OUTCOMES, FITS],
        kinds=["duckdb", "scikitlearn"],
        typical_seconds=1,
        preload=lambda _: import_module("voidly_assets.uncertainty.conformal"),
    )
    def forecasts(run: Run) -> Summary:
        """Logs each forecast with its fit, interval and set, and each outcome once it is known."""
        champions = _champions(run)
        featured = [*champions.values(), FORECAST_V1.name, *BESIDE_CHAMPION]
        log = _log(run, targets)
        return Summary(
            log.add_latest(featured, champions, _is_adaptive, run.simulated, run.settings.uncertainty)
        )

    return forecasts


@step(
    "uncertainty",
    deps=["forecasts", "champions", "watched_countries"],
    records=[FORECASTS, OUTCOMES],
    settings=SETTINGS,
    tables=[CALIBRATION_DRIFT],
)
def calibration_drift(run: Run) -> Summary:
    (champion, *_), logged, countries = _five_models(run)
    if not countries:
        raise Skipped(NO_COUNTRY)
    own = logged[logged["current"] & (logged["model"] == champion)]
    rows = monitor(own, countries, pd.Timestamp(run.as_of), run.settings.uncertainty)
    run.store.write(CALIBRATION_DRIFT, rows.assign(model=champion))
    return Summary({str(status): int(count) for status, count in rows["status"].value_counts().items()})


def _describe(entries: Sequence[Entry], drift: Mapping[str, Any]) -> Summary:
    stale = sorted(entry["country"] for entry in entries if entry["stale_evidence"])
    top = ((e["country_name"], f"{e['mean_score']:.3f}", e["explanation"]) for e in entries[:SHOWN])
    return Summary(
        {"countries": len(entries), "stale_evidence": len(stale), "highest": entries[0]["mean_score"]},
        {"most_uncertain": markdown_table(("Country", "Score", "Why"), top)},
        {
            EVIDENCE_AGE.name: Finding(not stale, f"stale in {', '.join(stale)}" if stale else ""),
            DRIFT_IS_FRESH.name: Finding(drift["status"] == "fresh", f"the result is {drift['status']}"),
        },
    )


@step(
    "uncertainty",
    deps=["calibration_drift", "forecasts", "champions", "evidence", "country_day", "watched_countries"],
    records=[FORECASTS, OUTCOMES],
    settings=[*SETTINGS, "backtest", "scoring"],
    tables=[UNCERTAINTY, CONFORMAL_COVERAGE, RISK_COVERAGE],
    publishes=[names.UNCERTAINTY],
    checks=[EVIDENCE_AGE, DRIFT_IS_FRESH],
)
def uncertainty(run: Run) -> Summary:
    """How far each country's forecasts can be trusted today, and whether that score has predicted error."""
    from voidly_assets.uncertainty.study import curves_table, studies

    store, settings, as_of = run.store, run.settings.uncertainty, pd.Timestamp(run.as_of)
    models, ever_logged, countries = _five_models(run)
    logged = ever_logged[ever_logged["current"]]
    # If all evidence stops, the as-of day stops with it, but the days go on.
    today = store.read(AS_OF)["today"].iloc[0]
    drift = store.relation(CALIBRATION_DRIFT).df().set_index("country")
    is_recent = (today - as_of).days <= settings.max_evidence_age_days
    state = drift_state(drift, as_of if is_recent else today)
    document = {
        "skipped": None if countries else NO_COUNTRY,
        "models": models,
        "weights": settings.weights,
        "drift": state,
        "evidence_age_on": today,
        "most_uncertain": [],
        "countries": {},
        "coverage": [],
        "risk_coverage": {},
        "caveats": CAVEATS,
    }
    if not countries:
        publish(run, names.UNCERTAINTY, document)
        raise Skipped(NO_COUNTRY)

    drift = drift[drift["day"] == as_of].reindex(countries)
    days = store.read(COUNTRY_DAY)
    measured = days[(days["source"] == run.settings.watch.source) & days["rate"].notna()]
    scored = surface(logged, models[0], countries, measured, drift["drift_pp"], as_of, today, settings)
    facts = scored.today.assign(
        watched=scored.today.index.isin(_watched(run)),
        drift_pp=drift["drift_pp"],
        drift_status=drift["status"].fillna("stale" if state["status"] == "stale" else "missing"),
    )
    entries = ranked_countries(
        scored.rows[scored.rows["day"] == as_of], logged[logged["day"] == as_of], facts, settings.weights
    )
    covered, found = coverage(ever_logged), studies(scored.rows, run.settings)
    store.write(UNCERTAINTY, scored.rows)
    store.write(CONFORMAL_COVERAGE, covered)
    store.write(RISK_COVERAGE, curves_table(found))
    document |= {
        "most_uncertain": [{name: entry[name] for name in LEADERBOARD} for entry in entries],
        "countries": {entry["country"]: entry for entry in entries},
        "coverage": covered[covered["country"] == ALL].drop(columns="country").to_dict("records"),
        "risk_coverage": found,
    }
    publish(run, names.UNCERTAINTY, document)
    return _describe(entries, state)


def steps(catalog: Catalog) -> list[Step]:
    logging = _forecasts_step(list(catalog.targets.values()), [model.name for model in catalog.models])
    return [logging, calibration_drift, uncertainty]
