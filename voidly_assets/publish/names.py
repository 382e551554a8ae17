"""The files in `published/`."""

ONSET_SKILL = "onset_skill.json"
MOMENTUM_GATE = "forecast_v2_momentum_baseline_gate.json"
MOMENTUM_SUMMARY = "forecast_v2_momentum_summary.json"
BENCHMARK = "baseline_benchmark.json"
GNN = "gnn_asn_reeval_v2.json"
UNCERTAINTY = "per_day_uncertainty_v1.json"

FEED = "feed.xml"
FRESHNESS = "freshness.json"

SITUATION = "situation.json"
FORECASTS = "forecasts.json"
NETWORKS = "asn_scores.parquet"
DECISIONS = "decisions.json"
DECISION_FOLDER = "decisions"
REPORT = "report"
FRONT_PAGE = f"{REPORT}/index.html"
BRIEFINGS = f"{REPORT}/briefings"


def decision_file(decision_id: str, compressed: bool = False) -> str:
    return f"{DECISION_FOLDER}/{decision_id}.json{'.gz' * compressed}"
