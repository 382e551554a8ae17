"""Published documents, as the rows of the report's tables."""

from collections.abc import Iterable

from voidly_assets.models.questions import INCIDENT_7DAY, SHUTDOWN_ONSET_7DAY
from voidly_assets.publish.folder import Document, without
from voidly_assets.publish.trust import BETTER, UNCLEAR, UNJUDGED, WORSE, against_baseline, forecasts_like


def country_rows(countries: Iterable[Document]) -> list[Document]:
    return [without(country, "blocks", "recent_tests_by_topic") for country in countries]


def block_rows(countries: Iterable[Document]) -> list[Document]:
    return [
        {name: country[name] for name in ("country", "country_name", "level")} | block
        for country in countries
        for block in country["blocks"]
    ]


def forecast_rows(today: Document) -> list[Document]:
    """Every model's forecasts, each with its question and what came of those like it."""
    return [
        row
        | {name: model[name] for name in ("family", "question", "against_baseline", "scope")}
        | {"track_record": forecasts_like(model, row["p"])}
        for row in today["forecasts"]
        for model in [today["models"][row["model"]]]
    ]


def is_fit_to_show(model: Document) -> bool:
    """A model that faces no gate reaches a country's page only if tests could have shown it to be bad."""
    return model["against_baseline"] in (BETTER, UNCLEAR)


def one_answer_each(rows: Iterable[Document], champions: Document) -> list[Document]:
    """A country's forecasts beyond its two main ones: never a second figure for the same question."""
    answers: dict[str, Document] = {}
    for row in rows:
        target = row["target"]
        # The regional models ask the 7-day question again, and the trajectory has a plot of its own.
        shown = target.startswith((INCIDENT_7DAY.name, SHUTDOWN_ONSET_7DAY.name, "state_"))
        if not shown and (row["answers"] or (target not in champions and is_fit_to_show(row))):
            answers.setdefault(target, row)
    return sorted(answers.values(), key=lambda row: (not row["answers"], row["target"]))


def benchmark_rows(benchmark: Document, skill: Document, few: int) -> list[Document]:
    """Clear winners first and clear losers last, each by its skill."""
    rows = []
    for row in benchmark["rows"]:
        lift, leaks = row["lift_vs_strongest_knowable"], skill["models"].get(row["model_id"], {}).get("leaks")
        verdict = against_baseline(None if leaks else lift["brier_skill_interval"], row["model_metrics"], few)
        rows.append(without(row, "baseline_metrics") | {"leaks": bool(leaks), "against_baseline": verdict})
    order = (BETTER, UNCLEAR, WORSE, UNJUDGED)
    return sorted(
        rows,
        key=lambda r: (
            order.index(r["against_baseline"]),
            -(r["lift_vs_strongest_knowable"]["brier_skill"] or 0),
        ),
    )


def uncertainty_rows(uncertainty: Document) -> list[Document]:
    """`confidence` is the API's: it rests on the 7-day champion alone, where the rank rests on all models."""
    champion = uncertainty["models"][0]
    return [
        without(entry, "models") | {"champion": own | {"model": champion}, "confidence": 1 - own["score"]}
        for entry in uncertainty["countries"].values()
        for own in [entry["models"][champion]]
    ]


def model_rows(skill: Document) -> list[Document]:
    return [{"model": name} | without(own, "folds", "reliability") for name, own in skill["models"].items()]


def score_rows(scores: Document) -> list[Document]:
    """A decision's scorecards, with a row for each model, protocol and cut."""
    return [
        {"model": model, "protocol": protocol, "cut": cut} | figures
        for model, card in scores.items()
        for protocol, cuts in card.items()
        for cut, figures in cuts.items()
    ]


def rival_rows(protocols: Document) -> list[Document]:
    """The GNN and its rivals, from a document that holds each protocol's figures."""
    return [
        {"protocol": protocol, "model": name, "auc": own["auc"], "auc_interval": own.get("auc_interval")}
        for protocol, figures in protocols.items()
        if protocol.startswith("leave_one") and figures["n"]
        for name, own in ({"asn_gnn": figures} | figures["rivals"]).items()
    ]


def null_rows(held_out: Document) -> list[Document]:
    return [
        {"null": name, "auc_from": left, "auc_to": right, "draws": count}
        for name in ("null_country", "null_permutation")
        for bins in [held_out[name]["histogram"]]
        for left, right, count in zip(bins["edges"], bins["edges"][1:], bins["counts"], strict=False)
    ]


def risk_rows(study: Document) -> list[Document]:
    return [
        {"ranker": name, "share_kept": kept, "brier": risk}
        for name, ranker in study["rankers"].items()
        for kept, risk in zip(study["coverage"], ranker["risk"], strict=True)
    ]
