"""Labels, splits, predictions and scores."""

from voidly_assets.tables.declaration import COUNTRY, DAY, Column, Table
from voidly_assets.tables.features import HOUR

MODEL = Column("model", "VARCHAR", "Model or baseline")
TARGET = Column("target", "VARCHAR", "What is predicted")
PROTOCOL = Column("protocol", "VARCHAR", "`holdout`, `rolling`, or `shuffled`, which only measures the leak")
FOLD = Column("fold", "INTEGER", "From 1, oldest first")
P = Column("p", "DOUBLE", "Predicted probability")
THRESHOLD = Column("threshold", "DOUBLE", "`p` at which the model alerts, chosen from earlier days")
SCOPE = Column("scope", "VARCHAR", "What the model can and cannot tell, in one sentence")

FIT_ID = Column("fit_id", "VARCHAR", "A hash of all that the fit was made from")
DEFINITION = Column("definition", "VARCHAR", "A hash of the rules and settings that define the target")

LABELS = Table(
    "labels",
    "Each target's outcome, and the first day on which it could be known.",
    (
        TARGET,
        DAY,
        HOUR,
        COUNTRY,
        Column("y", "INTEGER", "1 or 0; null if not yet known, or not measured well enough", nullable=True),
        Column("known_at", "DATE", "First day on which `y` could be known"),
        Column("calm", "BOOLEAN", "As far as was known on the day, the event was not under way"),
        Column("hard", "BOOLEAN", "The event had not happened in the previous 30 days"),
        Column("previous_y", "INTEGER", "The previous row's label, which overlaps the future", nullable=True),
        Column("known_y", "INTEGER", "The newest label known on the day", nullable=True),
        Column("outcome", "DOUBLE", "The quantity behind `y`: spike size, or days left", nullable=True),
        Column("outcome_known_at", "DATE", "When `outcome` was final; null until then", nullable=True),
    ),
    key=("target", "day", "hour", "country"),
)
SUPERSEDED_LABELS = Table(
    "superseded_labels",
    "Labels that a review or a late promotion has revised. A fold trains on those in force on its day.",
    (*LABELS.columns, Column("superseded_at", "DATE", "The day of the revision")),
    key=(*LABELS.key, "known_at"),
)

SPLITS = Table(
    "splits",
    "Forward folds. Each trains on the labels known by its first test day. Fold 0 only sets thresholds.",
    (
        TARGET,
        PROTOCOL,
        FOLD,
        Column("test_start", "DATE", "First test day"),
        Column("test_end", "DATE", "Last test day"),
        Column("train_end", "DATE", "Last day whose label was known by `test_start`", nullable=True),
        Column("train_rows", "INTEGER", "Rows trained on"),
        Column("test_rows", "INTEGER", "Rows scored"),
        Column("test_positives", "INTEGER", "Of which positive"),
    ),
    key=("target", "protocol", "fold"),
)
OMISSIONS = Table(
    "omissions",
    "Labels, splits and features that could not be built, and why.",
    (
        Column("name", "VARCHAR", "The target or feature set"),
        Column("status", "VARCHAR", "`skipped` for want of evidence, or `failed`"),
        Column("reason", "VARCHAR", "The cause"),
    ),
)
PREDICTIONS = Table(
    "predictions",
    "Out-of-sample predictions of every model and baseline.",
    (MODEL, TARGET, PROTOCOL, FOLD, DAY, HOUR, COUNTRY, P, THRESHOLD, Column("y", "INTEGER", "The label")),
    key=("model", "target", "protocol", "day", "hour", "country"),
)
SCORES = Table(
    "scores",
    "Every figure about a model. A null value is undefined, as an AUC is without positives.",
    (
        MODEL,
        TARGET,
        PROTOCOL,
        Column("cut", "VARCHAR", "Which rows: `all`, `onset`, `recovery`, `hard`, `transition`, `fold_1`, …"),
        Column("metric", "VARCHAR", "Such as `auc`, `brier` or `brier_skill_vs_persistence`"),
        Column("value", "DOUBLE", "The figure", nullable=True),
        Column("lower", "DOUBLE", "Interval from resampling countries and time blocks", nullable=True),
        Column("upper", "DOUBLE", "Its upper end", nullable=True),
    ),
    key=("model", "target", "protocol", "cut", "metric"),
)
MODEL_RUNS = Table(
    "model_runs",
    "How each model's last training went.",
    (
        MODEL,
        TARGET,
        Column("family", "VARCHAR", "Its family in the benchmark"),
        Column("as_of", "DATE", "Trained on the labels known by this day"),
        Column("status", "VARCHAR", "`scored`, `skipped` or `failed`"),
        Column("reason", "VARCHAR", "Why it was not scored", nullable=True),
    ),
    key=("model",),
)
FITS_IN_USE = Table(
    "fits_in_use",
    "Each model's last good fit. A retraining that fails leaves it in place.",
    (
        FIT_ID,
        MODEL,
        TARGET,
        Column("trained_as_of", "DATE", "Trained on the labels known by this day"),
        DEFINITION,
        Column("settings", "VARCHAR", "JSON: the settings that shaped it"),
        Column("libraries", "VARCHAR", "JSON: the versions of this package and its libraries"),
    ),
    key=("fit_id",),
)

FITS = Table(
    "fits",
    "Every fit that has issued a logged forecast. Rows are only ever added.",
    FITS_IN_USE.columns,
    key=("fit_id",),
    record=True,
)

FEATURE_GAIN = Table(
    "feature_gain",
    "Each feature's share of the gain in a boosted model's latest fit.",
    (MODEL, Column("feature", "VARCHAR", "Feature"), Column("gain", "DOUBLE", "Share of total gain")),
    key=("model", "feature"),
)
LEAKAGE_AUDIT = Table(
    "leakage_audit",
    "Whether features and labels stay the same when everything after a day is deleted.",
    (
        Column("kind", "VARCHAR", "`features` or `labels`"),
        Column("name", "VARCHAR", "The feature set or target"),
        Column("passed", "BOOLEAN", "Null if it could not be checked, which is no pass", nullable=True),
        Column("detail", "VARCHAR", "What was compared, or what changed"),
    ),
    key=("name",),
)
PLACEBO = Table(
    "placebo",
    "Scores of the same pipeline with each country's days shuffled, which leaves no timing to learn.",
    (
        MODEL,
        Column("draw", "INTEGER", "Which shuffle; 0 is the unshuffled evidence, on the same folds"),
        Column("auc", "DOUBLE", "Pooled AUC", nullable=True),
        Column("within_country_auc", "DOUBLE", "AUC within countries", nullable=True),
        Column("within_country_lower", "DOUBLE", "Lower end of its interval, for draw 0", nullable=True),
    ),
    key=("model", "draw"),
)
PLACEBO_WORLDS = Table(
    "placebo_worlds",
    "Each contender's scores in the shuffled worlds, and the days that they were scored on.",
    (
        *PLACEBO.columns[:-1],
        Column("test_start", "DATE", "First test day"),
        Column("test_end", "DATE", "Last test day"),
    ),
    key=PLACEBO.key,
)
SCOPES = Table("scopes", "One sentence per model, derived from its scores.", (MODEL, SCOPE), key=("model",))
LATEST_PREDICTIONS = Table(
    "latest_predictions",
    "What each stored model says on the as-of day, and why.",
    (
        MODEL,
        TARGET,
        DAY,
        COUNTRY,
        P,
        Column("own_p", "DOUBLE", "The model's own, before it was made to agree with the 7-day champion"),
        THRESHOLD,
        Column("trained_as_of", "DATE", "The model was trained on the labels known by this day"),
        FIT_ID,
        DEFINITION,
        Column(
            "answers", "BOOLEAN", "It is the answer to its target: the champion's, or else its stand-in's"
        ),
        Column("drivers", "VARCHAR", "JSON: the largest `feature`, `value`, `effect` and `method`"),
        SCOPE,
    ),
    key=("model", "country"),
)
WITHHELD_FORECASTS = Table(
    "withheld_forecasts",
    "Each model that was trained but does not forecast on the as-of day, and why.",
    (MODEL, Column("reason", "VARCHAR", "The cause")),
    key=("model",),
)

TRAJECTORIES = Table(
    "trajectories",
    "The chance that an incident is active on each of the next 30 days.",
    (
        COUNTRY,
        Column("lead", "INTEGER", "Days after the as-of day"),
        DAY,
        P,
        Column(
            "lower",
            "DOUBLE",
            "Lowest of five fits that each leave out some countries; not a coverage interval",
        ),
        Column("upper", "DOUBLE", "Highest of them"),
    ),
    key=("country", "lead"),
)
