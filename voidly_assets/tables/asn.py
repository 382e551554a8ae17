"""Tables from the AS graph to per-network scores."""

from voidly_assets.tables.declaration import COUNTRY, Column, Table

TARGET, GNN = "asn_censors", "asn_gnn"
ASN = Column("asn", "BIGINT", "Autonomous system number")
HOME = Column(
    "country", "VARCHAR", "Where it was measured most; if never, its organisation's seat", nullable=True
)
NAME = Column("name", "VARCHAR", "The network's registered name", nullable=True)
LABEL = Column("y", "INTEGER", "1 censors, 0 clean; null if too thinly measured or in between", nullable=True)
DENSITY = (
    Column("n_evidence_30d", "BIGINT", "Measurements in the label window's last 30 days"),
    Column("n_evidence_window", "BIGINT", "Measurements in the label window"),
    Column("n_unique_dates", "BIGINT", "Days with a measurement"),
    Column("n_domains", "BIGINT", "Domains tested"),
    Column("has_evidence", "INTEGER", "1 if it was measured at all"),
)
INPUTS = (
    *DENSITY,
    Column("degree", "BIGINT", "Links in the whole snapshot"),
    Column("n_peers", "BIGINT", "Its peers"),
    Column("n_providers", "BIGINT", "Its providers"),
    Column("risk_tier", "INTEGER", "Its country's tier, from listed shutdowns or the settings"),
)

AS_LINKS = Table(
    "as_links",
    "Every link of the CAIDA snapshot in use, once.",
    (
        Column("a", "BIGINT", "The provider, or one peer"),
        Column("b", "BIGINT", "The customer, or the other peer"),
        Column("relation", "INTEGER", "As in CAIDA's files: -1 if `a` is the provider of `b`, 0 for peers"),
    ),
    key=("a", "b"),
)
AS_NAMES = Table(
    "as_names",
    "Networks and their organisations, from CAIDA.",
    (
        ASN,
        NAME,
        Column("organisation", "VARCHAR", "Who holds it", nullable=True),
        Column(
            "country", "VARCHAR", "The organisation's seat as registered, which may be `EU`", nullable=True
        ),
    ),
    key=("asn",),
)
AS_SNAPSHOTS = Table(
    "as_snapshots",
    "The CAIDA files in use.",
    (
        Column("dataset", "VARCHAR", "`relationships` or `organisations`"),
        Column("path", "VARCHAR", "Path within the inbox"),
        Column("sha256", "VARCHAR", "Hash of the content"),
        Column("day", "DATE", "The date in its name"),
        Column("age_days", "INTEGER", "Days before the as-of day; negative if it is from after that day"),
    ),
    key=("dataset",),
)
ASN_LABELS = Table(
    "asn_labels",
    "Whether each measured network censors, according to one source.",
    (
        ASN,
        COUNTRY,
        Column("source", "VARCHAR", "Who measured"),
        Column("known_at", "DATE", "Last day of the label window"),
        Column("measurements", "BIGINT", "In the window; a tested domain counts once a day"),
        Column("blocked_share", "DOUBLE", "Share of them that were blocked"),
        LABEL,
    ),
    key=("asn",),
)
ASN_FEATURES = Table(
    "asn_features",
    "The GNN's nodes, which are the measured networks and their neighbours, with its inputs.",
    (ASN, HOME, *INPUTS),
    key=("asn",),
)
ASN_PREDICTIONS = Table(
    "asn_predictions",
    "Out-of-fold scores of the GNN and its rivals for every labelled network.",
    (
        Column("model", "VARCHAR", "`asn_gnn`, `risk_tier`, `logistic`, `neighbour_mean` or `density`"),
        Column("protocol", "VARCHAR", "`leave_one_country_out` or `leave_one_as_out`"),
        Column("fold", "VARCHAR", "The country or network held out"),
        ASN,
        COUNTRY,
        Column("p", "DOUBLE", "Score from 0 to 1; a ranking, not a calibrated probability"),
        Column("y", "INTEGER", "The label"),
    ),
    key=("model", "protocol", "asn"),
)
ASN_SCORES = Table(
    "asn_scores",
    "The GNN's score for every measured network and neighbour, with its inputs and caveats.",
    (
        ASN,
        HOME,
        Column("score", "DOUBLE", "From 0 to 1; a ranking, not a calibrated probability"),
        NAME,
        Column("basis", "VARCHAR", "`held_out` (labelled), `unlabelled` (measured) or `unmeasured`"),
        LABEL,
        Column("passed_promote_floor", "BOOLEAN", "Whether the model was promoted"),
        Column("caveat", "VARCHAR", "How far to trust this score"),
        *INPUTS,
    ),
    key=("asn",),
)
