"""The decision ledger and the champions."""

from voidly_assets.tables.declaration import Column, Table
from voidly_assets.tables.forecast import MODEL, TARGET

DECISIONS = Table(
    "decisions",
    "Every promote decision and rollback. Entries are only ever added.",
    (
        Column("decision_id", "VARCHAR", "A hash of what was decided and from what"),
        Column("sequence", "INTEGER", "Order of recording, from 1"),
        Column("as_of", "DATE", "The day decided for"),
        TARGET,
        Column("challenger", "VARCHAR", "The model judged, or the one that a rollback restores"),
        Column("incumbent", "VARCHAR", "The champion before the as-of day", nullable=True),
        Column("verdict", "VARCHAR", "`promote`, `reject`, `insufficient_evidence` or `rollback`"),
        Column("published_verdict", "VARCHAR", "The same by Voidly's published rules", nullable=True),
        Column("promotes", "BOOLEAN", "The binding policy passed, and no later day had been decided"),
        Column("merit", "DOUBLE", "Ranks challengers promoted on the same day", nullable=True),
        Column("simulated", "BOOLEAN", "Decided on simulated data"),
        Column("record", "VARCHAR", "JSON: rules, split, scores, settings, code version, run id and lineage"),
    ),
    key=("decision_id",),
    record=True,
)
CHAMPIONS = Table(
    "champions",
    "The model to believe for each target today.",
    (
        TARGET,
        MODEL,
        Column(
            "since", "DATE", "When it took over; null for a default that no gate has moved", nullable=True
        ),
        Column("decision_id", "VARCHAR", "The entry that made it champion", nullable=True),
    ),
    key=("target",),
)
