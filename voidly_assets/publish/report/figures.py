"""Published figures, arranged as plots."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from voidly_assets.countries import country_name
from voidly_assets.publish.report.plots import Estimate, Record, forest
from voidly_assets.publish.report.words import chance, number, percent, signed, with_interval

SKILL, SKILL_SCALE, AUC_SCALE, CHANCE_AUC = "brier_skill_vs_", (-1, 1), (0, 1), 0.5
FORWARD_SKILL = "Forward Brier skill over the strongest baseline"
NO_CONTEST = ("always_zero", "always_one", "random_with_base_rate", "strongest")
"""Left out of the lift plot: three that anything beats, and one that repeats another row."""


def _estimate(label: str, figures: Record, metric: str, style: str = ".2f", kind: str = "") -> Estimate:
    interval = figures.get(f"{metric}_interval")
    return Estimate(label, figures.get(metric), interval, with_interval(figures, metric, style), kind)


def lift(figures: Record) -> Markup:
    """Brier skill over each rival."""
    rivals = [m.removeprefix(SKILL) for m in figures if m.startswith(SKILL) and not m.endswith("_interval")]
    rows = [_estimate("Strongest baseline", figures, f"{SKILL}strongest", "+.2f")]
    rows += [
        _estimate(rival, figures, SKILL + rival, "+.2f", "rival")
        for rival in rivals
        if rival not in (*NO_CONTEST, "predict_yesterday")
    ]
    unfair = figures[f"{SKILL}predict_yesterday"]
    rows.append(Estimate("predict_yesterday (sees the future)", unfair, None, signed(unfair), "leaky"))
    return forest("Brier skill over each baseline", rows, SKILL_SCALE, 0)


def shuffled_and_forward(cards: Mapping[str, Record]) -> Markup:
    rows = []
    for model, card in cards.items():
        rows.append(_estimate(model, card["rolling"]["all"], "auc"))
        if "shuffled" in card:
            rows.append(_estimate("the same, shuffled (leaks)", card["shuffled"]["all"], "auc", kind="leaky"))
    return forest("Forward and shuffled AUC", rows, AUC_SCALE, CHANCE_AUC)


def reliability_bins(cuts: Record) -> list[Record]:
    return [figures for cut, figures in cuts.items() if cut.startswith("reliability_")]


def what_it_tells(model: Record) -> Markup:
    """`model` is an entry of the onset-skill sidecar."""
    rows = [
        _estimate("All days", model["all"], "auc"),
        _estimate("Calm days only", model["onset"], "auc"),
        _estimate("Within a country", model["all"], "within_country_auc"),
    ]
    if placebo := model["placebo"]:
        # The placebo refits only the recent folds, so it is set against the model on those.
        if number(placebo["within_country_auc"]) != number(rows[-1].value):
            rows.append(_estimate("Within a country, recent folds", placebo, "within_country_auc"))
        rows.append(_estimate("The same, placebo", placebo, "placebo_mean_within_country_auc", kind="rival"))
    if model["shuffled"]:
        rows.append(_estimate("Shuffled split (leaks)", model["shuffled"], "auc", kind="leaky"))
    return forest("AUC on each kind of day", rows, AUC_SCALE, CHANCE_AUC)


def forward_skill(models: Mapping[str, Record]) -> Markup:
    rows = [_estimate(name, model["all"], f"{SKILL}strongest", "+.2f") for name, model in models.items()]
    return forest(FORWARD_SKILL, rows, SKILL_SCALE, 0)


def gnn_and_rivals(figures: Record) -> Markup:
    rows = [_estimate(name, rival, "auc", kind="rival") for name, rival in figures["rivals"].items()]
    return forest("AUC of the GNN and its rivals", [_estimate("GNN", figures, "auc"), *rows], AUC_SCALE, 0.5)


def ranking(forecasts: Sequence[Record]) -> Markup:
    rows = [Estimate(country_name(f["country"]), f["p"], (0, f["p"]), chance(f["p"])) for f in forecasts]
    return forest("Countries by forecast", rows, (0, 1))


def coverage(covered: Sequence[Record], aim: float) -> Markup:
    labels = {"all": "All forecasts", "positive": "When it happened", "negative": "When it did not"}
    rows = [
        Estimate(f"{labels[r['outcome']]} ({r['intervals']:,})", held, (0, held), percent(held))
        for r in covered
        for held in [r["interval_coverage"]]
    ]
    return forest("Share of intervals that held the outcome", rows, (0, 1), aim)
