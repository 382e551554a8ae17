"""The decision ledger and the champions."""

from voidly_assets.tables.declaration import SEQUENCE, Column, Table
from voidly_assets.tables.forecast import MODEL, TARGET

_DECISION = (
    Column("decision_id", "VARCHAR", "A hash of what was decided and from what"),
    Column("as_of", "DATE", "The day decided for"),
    TARGET,
    Column("challenger", "VARCHAR", "The model judged, or the one that a rollback restores"),
    Column("incumbent", "VARCHAR", "The champion before the as-of day", nullable=True),
    Column(
        "verdict",
        "VARCHAR",
        "`promote`, `reject` or `insufficient_evidence`; `outranked` or `barred` if it passed but did not "
        "take over; or `rollback`",
    ),
    Column("published_verdict", "VARCHAR", "The verdict by Voidly's published rules", nullable=True),
    Column("promotes", "BOOLEAN", "It made the challenger champion"),
    Column("merit", "DOUBLE", "Ranks challengers that pass on the same day", nullable=True),
)

DECISIONS = Table(
    "decisions",
    "Every promote decision and rollback. Entries are only ever added.",
    (
        _DECISION[0],
        SEQUENCE,
        *_DECISION[1:],
        Column("simulated", "BOOLEAN", "Decided on simulated data"),
        Column(
            "record", "VARCHAR", "JSON: rules, split, scores, fits, settings, release, run id and lineage"
        ),
    ),
    key=("decision_id",),
    record=True,
)

LATEST_DECISIONS = Table(
    "latest_decisions", "What the gate last decided for each target.", _DECISION, key=("decision_id",)
)

CHAMPION_CHANGES = Table(
    "champion_changes",
    "Every change of champion. A target's last row names its champion; without one, its baseline holds it.",
    (
        SEQUENCE,
        Column("as_of", "DATE", "The day from which it holds"),
        TARGET,
        MODEL,
        Column("replaces", "VARCHAR", "The champion before it"),
        Column(
            "cause",
            "VARCHAR",
            "`promotion`; `demotion`, to the baseline; `withdrawal`, if the same day was decided again; "
            "`rollback`; or `default`, for a champion that format 1 gave a target unearned",
        ),
        Column("decision_id", "VARCHAR", "The entry behind it", nullable=True),
    ),
    key=("sequence",),
    record=True,
)

CHAMPIONS = Table(
    "champions",
    "The model to believe for each target today.",
    (
        TARGET,
        MODEL,
        Column(
            "since",
            "DATE",
            "When it took over; null for a baseline that nothing has displaced",
            nullable=True,
        ),
        Column("decision_id", "VARCHAR", "The entry that made it champion", nullable=True),
        Column("fit_id", "VARCHAR", "The fit in use; null if it has none", nullable=True),
    ),
    key=("target",),
)
