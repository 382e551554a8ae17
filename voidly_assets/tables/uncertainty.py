"""The forecast log, and how far to trust it."""

from voidly_assets.tables.declaration import COUNTRY, DAY, Column, Table
from voidly_assets.tables.forecast import DEFINITION, MODEL, SCOPE, TARGET, THRESHOLD, P

INSUFFICIENT = "insufficient_data"
SETS = ("neither", "no", "yes", "either")
"""Which outcomes a set holds: its position counts 1 for "no" and 2 for "yes"."""

_DEFINITION = Column("definition", "VARCHAR", f"{DEFINITION.doc}; null in format 1", nullable=True)

FORECASTS = Table(
    "forecasts",
    "Every forecast as it was first logged. Rows are only ever added.",
    (
        MODEL,
        TARGET,
        COUNTRY,
        DAY,
        P,
        Column("lower", "DOUBLE", "Conformal interval for the outcome, 0 or 1; not for the probability"),
        Column("upper", "DOUBLE", "Its upper end"),
        Column(
            "kind", "VARCHAR", "`live`, or `backtest` for the folds that a new model or definition brings"
        ),
        Column("half_width", "DOUBLE", "Before clipping; null with too few known outcomes", nullable=True),
        Column(
            "alpha", "DOUBLE", "The miss rate that the interval aimed at; ACI moves it for the 7-day forecast"
        ),
        Column(
            "prediction_set",
            "VARCHAR",
            "Class-conditional set: `no`, `yes`, `either`, `neither` or `insufficient_data`",
        ),
        Column("alpha_no", "DOUBLE", "The miss rate that the set aimed at for negatives, moved by ACI"),
        Column("alpha_yes", "DOUBLE", "The same for positives"),
        THRESHOLD,
        Column("champion", "BOOLEAN", "It was the target's champion; null in a backtest", nullable=True),
        Column("drivers", "VARCHAR", "JSON, as in `latest_predictions`; null in a first fill", nullable=True),
        SCOPE,
        Column("simulated", "BOOLEAN", "Forecast from simulated data"),
        Column("fit_id", "VARCHAR", "Its row in `fits`; null in a backtest and in format 1", nullable=True),
        _DEFINITION,
        Column("own_p", "DOUBLE", "Before it was made to agree with the 7-day champion", nullable=True),
    ),
    key=("model", "target", "definition", "country", "day"),
    record=True,
)

OUTCOMES = Table(
    "outcomes",
    "What came of the logged forecasts, as it was first known. Rows are only ever added.",
    (
        TARGET,
        _DEFINITION,
        COUNTRY,
        DAY,
        Column("y", "INTEGER", "1 or 0"),
        Column("known_at", "DATE", "First day on which it could be known"),
    ),
    key=("target", "definition", "country", "day"),
    record=True,
)
CALIBRATION_DRIFT = Table(
    "calibration_drift",
    "Per country, the 7-day forecast against the outcomes that have lately become known.",
    (
        COUNTRY,
        MODEL,
        DAY,
        Column("n", "INTEGER", "Forecasts whose outcome became known in the window"),
        Column("predicted", "DOUBLE", "Their mean probability", nullable=True),
        Column("observed", "DOUBLE", "The share that came true", nullable=True),
        Column("drift_pp", "DOUBLE", "Observed less predicted, in points; null if too few", nullable=True),
        Column("status", "VARCHAR", "`ok`, `under_predicting`, `over_predicting` or `insufficient_data`"),
    ),
    key=("country",),
)
UNCERTAINTY = Table(
    "uncertainty",
    "The published composite, for the as-of day and the logged days before it. A missing input counts as 1.",
    (
        COUNTRY,
        MODEL,
        DAY,
        Column("score", "DOUBLE", "Weighted sum of the five components, from 0 to 1"),
        Column("conformal_interval_width", "DOUBLE", "Half-width; for the classifier, the published proxy"),
        Column("data_age_factor", "DOUBLE", "Grows with the days since the country last had a rate"),
        Column("calibration_drift_factor", "DOUBLE", "Size of the country's drift, as a share"),
        Column("sample_size_factor", "DOUBLE", "Falls with the 7-day forecasts lately logged"),
        Column("cross_model_disagreement", "DOUBLE", "Spread of three models' probabilities"),
        Column("largest_contributor", "VARCHAR", "The component that adds most to the score"),
        Column("missing", "VARCHAR", "Components whose input was missing, comma-separated; else empty"),
        Column("p", "DOUBLE", "The logged probability; null if there was no forecast", nullable=True),
    ),
    key=("country", "model", "day"),
)
CONFORMAL_COVERAGE = Table(
    "conformal_coverage",
    "How often logged intervals and sets held the outcome. Those with too little data do not count.",
    (
        MODEL,
        Column("country", "VARCHAR", "ISO 3166 alpha-2 code, or `all`"),
        Column("outcome", "VARCHAR", "Which rows: `all`, `positive` or `negative`"),
        Column("n", "INTEGER", "Forecasts with a known outcome"),
        Column("intervals", "INTEGER", "Of which with a calibrated interval"),
        Column("interval_coverage", "DOUBLE", "Share of those that held the outcome", nullable=True),
        Column("interval_width", "DOUBLE", "Their mean `upper` less `lower`", nullable=True),
        Column("sets", "INTEGER", "Forecasts with a calibrated set"),
        Column("set_coverage", "DOUBLE", "Share of those that held the outcome", nullable=True),
        Column("set_size", "DOUBLE", "Their mean number of outcomes; 2 says nothing", nullable=True),
    ),
    key=("model", "country", "outcome"),
)
RISK_COVERAGE = Table(
    "risk_coverage",
    "Whether a score predicts error: the error left when only the least uncertain forecasts are kept.",
    (
        MODEL,
        Column("ranker", "VARCHAR", "`published`, `learned`, a component, or the baseline `p(1-p)`"),
        Column("coverage", "DOUBLE", "Share of forecasts kept"),
        Column("risk", "DOUBLE", "Their Brier score"),
    ),
    key=("model", "ranker", "coverage"),
)
