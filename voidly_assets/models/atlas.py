"""The published Voidly Atlas models."""

from functools import partial
from typing import Any

from voidly_assets.features.contagion import WATCHLIST
from voidly_assets.features.hourly import HOURLY
from voidly_assets.features.level import LEVEL
from voidly_assets.features.momentum import MOMENTUM
from voidly_assets.features.neighbours import CLASSIFIER, REGION_LAGGED, REGION_TODAY, SIMILAR
from voidly_assets.features.regions import REGIONS
from voidly_assets.features.series import METHODS, Series
from voidly_assets.features.spikes import WITHIN_COUNTRY
from voidly_assets.models import questions
from voidly_assets.models.boosting import Boosted, CalibratedBoosted
from voidly_assets.models.declaration import Model
from voidly_assets.models.duration import DURATION, KaplanMeier, SurvivalForest
from voidly_assets.models.questions import INCIDENT_7DAY, SPIKE_7DAY
from voidly_assets.models.trajectory import Trajectory
from voidly_assets.settings.forecast import TargetSettings

HORIZONS = (1, 7, 30)
_benchmarked = partial(Model, role="benchmarked")
_small_boosted = partial(Boosted, rounds=40, most_rows=20_000, eta=0.15, max_depth=3)


def default_boosting() -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(random_state=0)


def logistic() -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), LogisticRegression())


FORECAST_V1 = Model(
    "forecast_v1",
    INCIDENT_7DAY,
    (LEVEL,),
    CalibratedBoosted,
    "XGBoost on level features, calibrated.",
    "forecast",
)
FORECAST_V2 = Model(
    "forecast_v2_momentum",
    INCIDENT_7DAY,
    (LEVEL, MOMENTUM),
    CalibratedBoosted,
    "Forecast v1 with 30 features of change.",
    "forecast",
    variant_of=FORECAST_V1.name,
)
HONEST_FORECAST = Model(
    "honest_forecast",
    SPIKE_7DAY,
    (WITHIN_COUNTRY,),
    default_boosting,
    "The published spike forecaster: HistGradientBoosting with its default settings.",
    "spike",
)
NEIGHBOURHOOD_VARIANTS = tuple(
    Model(
        f"honest_forecast_{extra.name}",
        SPIKE_7DAY,
        (WITHIN_COUNTRY, extra),
        default_boosting,
        f"`honest_forecast` with three more signals. {extra.doc}",
        "spike",
        variant_of=HONEST_FORECAST.name,
    )
    for extra in (REGION_LAGGED, REGION_TODAY, SIMILAR)
)
MULTI_HORIZON = tuple(
    Model(
        f"forecast_{days}d",
        questions.incident_within(days),
        (LEVEL,),
        _small_boosted,
        f"The {days}-day horizon, never below a shorter one.",
        "multi_horizon",
        role="tracked",
        at_least=f"forecast_{shorter}d" if shorter else None,
    )
    for shorter, days in zip((None, *HORIZONS), HORIZONS, strict=False)
)
CLASSIFIER_V3_3 = Model(
    "classifier_v3_3",
    questions.INCIDENT_TODAY,
    (CLASSIFIER,),
    _small_boosted,
    "Will today turn out to be part of an incident? Alerts at per-country thresholds.",
    "classifier",
    role="tracked",
    threshold="per_country",
)
TRAJECTORY = tuple(
    _benchmarked(
        f"trajectory_d{lead}",
        questions.incident_on(lead),
        (LEVEL,),
        partial(Trajectory, lead),
        f"The 30-day trajectory, scored on day {lead}.",
        "trajectory",
    )
    for lead in HORIZONS
)
CONTAGION = _benchmarked(
    "contagion_chain_7d",
    questions.ONSET_7DAY,
    (WATCHLIST,),
    logistic,
    "Does an incident here follow those that have just begun elsewhere?",
    "contagion",
)
KAPLAN_MEIER = Model(
    "duration_kaplan_meier",
    questions.STILL_ACTIVE_7DAY,
    (),
    KaplanMeier,
    "One survival curve for all open incidents.",
    "reference",
    role="tracked",
)
DURATION_RSF = Model(
    "duration_rsf",
    questions.STILL_ACTIVE_7DAY,
    (DURATION,),
    SurvivalForest,
    "A random survival forest of the days that an open incident has left.",
    "duration",
    role="tracked",
    variant_of=KAPLAN_MEIER.name,
)


def atlas_models(settings: TargetSettings) -> list[Model]:
    names = {"platform": settings.platforms, "domain": settings.domains, "method": METHODS}
    per_series = [
        _benchmarked(
            f"per_{series.id}",
            questions.series_blocked(series),
            (series.features,),
            _small_boosted,
            f"Boosting on the recent record of the {series.kind} {series.name}.",
            f"per_{series.kind}",
        )
        for series in (Series(kind, name) for kind in names for name in names[kind])
    ]
    per_region = [
        _benchmarked(
            f"per_region_{region}",
            INCIDENT_7DAY.among(region, countries),
            (LEVEL,),
            _small_boosted,
            f"Boosting on level features, within the region `{region}` only.",
            "per_region",
        )
        for region, countries in REGIONS.items()
    ]
    hourly = [
        _benchmarked(
            f"hourly_{hours}h",
            questions.disrupted_within(hours),
            (HOURLY,),
            _small_boosted,
            f"Boosting on hourly OONI counts and IODA signals, {hours} hours ahead.",
            "hourly",
        )
        for hours in (6, 12, 24)
    ]
    return [
        *(FORECAST_V1, FORECAST_V2, HONEST_FORECAST, *NEIGHBOURHOOD_VARIANTS),
        *(*MULTI_HORIZON, CLASSIFIER_V3_3, *TRAJECTORY, CONTAGION, KAPLAN_MEIER, DURATION_RSF),
        *(*per_series, *per_region, *hourly),
    ]
