"""What each field of a reply means. Any of them is null where it is undefined."""

from typing import Any

from pydantic import BaseModel, Field, create_model

from voidly_assets.publish.api.replies import OfCountry, Stamped


def _reply(name: str, base: type[BaseModel] = Stamped, /, **described: tuple[type, str]) -> Any:
    fields: dict[str, Any] = {
        field: (kind | None, Field(None, description=doc)) for field, (kind, doc) in described.items()
    }
    return create_model(name, __base__=base, **fields)


CHAMPIONS = (dict, "By target: the champion's `model`, `since`, `decision_id`, `question` and `scope`")
CAVEATS = (list, "Sentences to read before quoting a figure")
SKIPPED = (str, "Why there is no result, if there is none")
METHOD = (dict, "What each figure of a row means")
WEIGHTS = (dict, "The weight of each of the five components")
VERDICTS = {
    "decision_id": (str, "The entry in the ledger"),
    "target": (str, "What is predicted"),
    "verdict": (str, "By the strict rules"),
    "published_verdict": (str, "By Voidly's published rules"),
}
RIVALS = {"challenger": (str, "The model judged"), "incumbent": (str, "The model that it faced")}
RULES = (list, "Each rule, with its `value`, interval, `threshold` and whether it `passed`")
GNN_STANDING = {
    "skipped": SKIPPED,
    "passed_promote_floor": (bool, "Whether the model passed its gate. If not, do not rely on a score"),
    "caveats": CAVEATS,
    "reeval_v2": (dict, "AUC and p-values, with countries and with networks held out"),
}

Countries = _reply(
    "Countries", countries=(list, "Each has the fields of `/v1/countries/{cc}` down to `files_set_aside`")
)
Country = _reply(
    "Country",
    OfCountry,
    other_names=(list, "Its formal, former and informal names"),
    level=(str, "`unknown`, `none`, `low`, `moderate`, `high` or `severe`"),
    score=(float, "Blocked share of sensitive topics, from 0 to 1"),
    what=(str, "What is blocked, in words"),
    since=(str, "When the oldest of those blocks began to show"),
    why_unknown=(str, "Why the level is `unknown`"),
    last_measured=(str, "The last day with a measurement"),
    recent_tests=(int, "Measurements in the last 28 days"),
    files_set_aside=(list, "Unreadable files whose names point to this country"),
    recent_tests_by_topic=(dict, "The last 28 days' measurements, by category"),
    blocks=(list, "Each blocked `topic`, with its `share` and `since`; `from_the_start` if it may be older"),
    incidents=(list, "As in `/v1/incidents`"),
    anomalies=(list, "Unconfirmed or dismissed readings, which are not incidents"),
    watchlist=(dict, "Its row of `/v1/watchlist`"),
)
Incidents = _reply(
    "Incidents",
    incidents=(
        list,
        "Each has `incident_id`, `country`, `what`, `grade`, `origin`, `start_day`, `end_day`, `known_at`, "
        "`open`, `hindsight` and `evidence`; if listed, `area`, `extent`, `services`, `cause`, `status`",
    ),
)
Watchlist = _reply(
    "Watchlist",
    watchlist=(list, "Each has `rank`, `country`, `p`, `model`, `reasons`, `list_age_days`, `track_record`"),
    notes=(list, "How far to trust it, or why it is empty. Quote these with the numbers"),
    model=(dict, "The model's `scope`, its past forecasts by `bands`, and its past `warnings`"),
)
Forecasts = _reply(
    "Forecasts",
    forecasts=(
        list,
        "Each has `country`, `model`, `family`, `target`, `question`, `day`, `p`, `threshold`, `scope`, "
        "`against_baseline` and `track_record`. Where one `answers` its target, quote that one",
    ),
    families=(list, "The families that have a forecast today"),
)
ModelInfo = _reply(
    "ModelInfo",
    target=VERDICTS["target"],
    question=(str, "The same in words"),
    model=(str, "The champion"),
    model_version=(str, "The same, under Voidly's name"),
    since=(str, "When it took over"),
    decision_id=(str, "The entry that made it champion"),
    fit_id=(str, "The fit in use"),
    scope=(str, "What it can and cannot tell"),
    no_forecast=(str, "Why it has no forecast today"),
    evaluated_as_of=(str, "The day on which it was last scored"),
    protocol=(str, "How it was tested"),
    window=(list, "The first and last day tested"),
    metrics=(dict, "Forward scores on all those days"),
    onset=(dict, "The same on calm days"),
    alerts=(dict, "Events, those warned of, and the share of false alarms"),
    placebo=(dict, "Its scores beside those with each country's days shuffled"),
    shuffled_leaky=(dict, "Scores on a shuffled split, which only measure a leak"),
    champions=CHAMPIONS,
)
Momentum = _reply(
    "Momentum",
    **VERDICTS,
    **RIVALS,
    skipped=SKIPPED,
    forward=(dict, "Both models' scores on later days"),
    shuffled_leaky=(dict, "Their scores on a shuffled split, which only measure a leak"),
    transition_only=(dict, "Their scores on the days when the label changes"),
    label=(dict, "How little the label moves from day to day"),
    features=(object, "The features that each uses"),
    gain_by_family=(object, "Each family of features' share of the gain"),
    notes=(object, "How to read the figures"),
    gate=(dict, "The gate's rules and split"),
    onset_skill=(dict, "Both models' entries of `/v1/forecast/onset-skill`"),
)
OnsetSkill = _reply(
    "OnsetSkill",
    models=(
        dict,
        "By model: its `family`, `question`, `scope`, test `window`, and scores on each kind of day",
    ),
    not_scored=(list, "The other models, each with its `status` and `reason`"),
)
Benchmark = _reply(
    "Benchmark",
    rows=(list, "Each model's metrics, its baselines', its lifts, `test_start`, `test_end` and caveats"),
    count=(int, "How many rows"),
    skipped=(list, "Models that lacked evidence, with reasons"),
    failed=(list, "Models that failed, with reasons"),
    method=METHOD,
)
BenchmarkInfo = _reply(
    "BenchmarkInfo",
    method=METHOD,
    families=(list, "What `family` can be"),
    counts=(dict, "How many `rows` there are, and how many models were `skipped` or `failed`"),
)
NetworksInfo = _reply(
    "NetworksInfo",
    **GNN_STANDING,
    **VERDICTS,
    model=(str, "The model's name"),
    policy=(str, "Which rules bind"),
    rules=RULES,
    graph_adds=(bool, "Whether it clearly beats the rivals that ignore the graph"),
    density_label=(bool, "Whether measurement counts alone give the label"),
    labels=(dict, "How many networks are labelled, and from what"),
    graph=(dict, "The graph's size and sources"),
    features=(object, "What the model is given"),
    interval_level=(float, "The level of every interval"),
    settings=(dict, "The settings in force"),
    leave_one_country_out=(dict, "Scores, rivals and null distributions with each country held out"),
    leave_one_as_out=(dict, "The same with each network held out, which is easier"),
)
Networks = _reply(
    "Networks",
    **GNN_STANDING,
    total=(int, "How many networks are scored"),
    asns=(list, "Each has `asn`, `name`, `country`, `score`, `basis` and its label `y`"),
)
Network = _reply(
    "Network",
    **GNN_STANDING,
    asn=(int, "The network's number"),
    name=(str, "Its name"),
    country=(str, "Its country"),
    score=(float, "A rank from 0 to 1, not a probability"),
    basis=(str, "What is known of it; `unmeasured` is an extrapolation"),
    y=(int, "Its label: 1 if mostly blocked, 0 if clean"),
    caveat=(str, "How far to trust this score"),
)
UncertaintyInfo = _reply(
    "UncertaintyInfo",
    skipped=SKIPPED,
    models=(list, "The models scored, the 7-day champion first"),
    weights=WEIGHTS,
    drift=(dict, "Whether the drift result is fresh"),
    evidence_age_on=(str, "The day up to which ages count"),
    coverage=(list, "How often intervals and sets held the outcome"),
    risk_coverage=(dict, "By model, whether the score has predicted error"),
    caveats=CAVEATS,
)
MostUncertain = _reply(
    "MostUncertain",
    model=(str, "The model ranked by; null for the mean"),
    most_uncertain=(list, "Each has `rank`, `country`, `mean_score` and `largest_contributor`"),
    caveats=CAVEATS,
)
Uncertainty = _reply(
    "Uncertainty",
    OfCountry,
    rank=(int, "1 for the most uncertain country"),
    mean_score=(float, "From 0 to 1, averaged over `models`"),
    components=(dict, "Its five parts"),
    largest_contributor=(str, "The part that adds most"),
    missing=(list, "Parts whose input was missing, and which count as 1"),
    explanation=(str, "The same in words"),
    evidence_age_days=(int, "Days since the country last had a rate"),
    stale_evidence=(bool, "Whether that is too long"),
    n_observations=(int, "Forecasts lately logged"),
    watched=(bool, "Whether it is still measured well enough"),
    drift_pp=(float, "Points by which the event has lately happened more often than forecast"),
    drift_status=(str, "The same as a verdict"),
    models=(dict, "Each model's own score, components, forecast and `scope`"),
    weights=WEIGHTS,
    caveats=CAVEATS,
)
Decisions = _reply(
    "Decisions",
    decisions=(list, "Each has `decision_id`, `as_of`, `target`, `challenger`, `incumbent` and its verdicts"),
    champions=CHAMPIONS,
)
Decision = _reply(
    "Decision",
    **VERDICTS,
    **RIVALS,
    promotes=(bool, "Whether it made the challenger champion"),
    reason=(str, "For a rollback, why. A rollback has none of the fields below"),
    rules=RULES,
    scores=(dict, "Each model's scores"),
    split=(object, "What was trained and tested on"),
    settings=(dict, "The settings in force"),
    lineage=(list, "Every asset behind it, with its version"),
    raw_files=(list, "Every file behind it, with its hash"),
    previous=(str, "The decision before it about the same challenger"),
    changes=(list, "What differs from that one"),
)
