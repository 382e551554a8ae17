"""The benchmark's history."""

from voidly_assets.tables.declaration import Column, Table
from voidly_assets.tables.forecast import MODEL, TARGET

BENCHMARK_HISTORY = Table(
    "benchmark_history",
    "Every week's benchmark rows, so that lift can be plotted over time.",
    (
        Column("as_of", "DATE", "The day benchmarked"),
        MODEL,
        TARGET,
        Column("family", "VARCHAR", "The model's family"),
        Column("test_start", "DATE", "First holdout day"),
        Column("test_end", "DATE", "Last holdout day"),
        Column("n", "INTEGER", "Holdout rows"),
        Column("auc", "DOUBLE", "On the holdout", nullable=True),
        Column("f1_lift_pp", "DOUBLE", "F1 points over `predict_yesterday`", nullable=True),
        Column("brier_skill", "DOUBLE", "Over the strongest knowable baseline", nullable=True),
        Column("lower", "DOUBLE", "Lower end of its interval", nullable=True),
        Column("upper", "DOUBLE", "Upper end", nullable=True),
    ),
    key=("as_of", "model"),
    record=True,
)
