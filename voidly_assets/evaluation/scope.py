"""One plain sentence on what a model can and cannot tell, derived from its figures."""

from typing import Any

import pandas as pd

from voidly_assets.evaluation.scorecard import Scorecard, clearly_above, clearly_below
from voidly_assets.models.declaration import Model

LEAKS = "This model failed the leakage audit, so its scores say nothing about what it can tell."


def placebo_summary(draws: pd.DataFrame) -> dict[str, Any]:
    """Timing skill counts if the interval clears both chance and the mean of the shuffled worlds."""
    real, shuffled = draws[draws["draw"] == 0].iloc[0], draws[draws["draw"] > 0]
    bar = shuffled["within_country_auc"].mean()
    return {
        "auc": real["auc"],
        "within_country_auc": real["within_country_auc"],
        "within_country_lower": real["within_country_lower"],
        "placebo_auc": shuffled["auc"].tolist(),
        "placebo_within_country_auc": shuffled["within_country_auc"].tolist(),
        "placebo_mean_within_country_auc": bar,
        "timing_skill": None if pd.isna(bar) else bool(real["within_country_lower"] > max(bar, 0.5)),
    }


def _timing(figures: dict[str, Any], placebo: dict[str, Any] | None) -> str:
    if placebo is not None and placebo["timing_skill"] is not None:
        shows = "shows" if placebo["timing_skill"] else "shows no"
        own, bar = placebo["within_country_auc"], placebo["placebo_mean_within_country_auc"]
        folds = "" if own == figures["within_country_auc"] else " on recent folds"
        return (
            f"{shows} timing skill beyond the placebo (within-country AUC {own:.2f} against {bar:.2f}{folds})"
        )
    if pd.isna(figures["within_country_auc"]):
        return "cannot be judged on timing"
    ranks = "ranks" if clearly_above(figures, "within_country_auc", 0.5) else "does not clearly rank"
    return (
        f"{ranks} a country's days better than chance "
        f"(within-country AUC {figures['within_country_auc']:.2f}, with no placebo to compare)"
    )


def scope_sentence(model: Model, card: Scorecard, placebo: dict[str, Any] | None, min_positives: int) -> str:
    cuts, skill = card[model.headline], "brier_skill_vs_strongest"
    overall, onset = cuts["all"], cuts["onset"]
    opening = f"On whether {model.target.question}, this model"
    if min(overall["positives"], overall["n"] - overall["positives"]) < min_positives:
        return f"{opening} cannot be judged: {overall['positives']} of {overall['n']} test rows are positive."
    beats = "beats" if clearly_above(overall, skill, 0) else "does not clearly beat"
    beats = "is clearly worse than" if clearly_below(overall, skill, 0) else beats
    clauses = [
        f"{beats} the best trivial baseline (Brier skill {overall[skill]:+z.2f})",
        _timing(overall, placebo),
    ]
    if onset["positives"] >= min_positives and onset["n"] < overall["n"]:
        better = "does better" if clearly_above(onset, skill, 0) else "does not clearly do better"
        better = "does clearly worse" if clearly_below(onset, skill, 0) else better
        clauses.append(f"{better} than that baseline when the country is calm ({onset[skill]:+z.2f})")
    return f"{opening} {', '.join(clauses[:-1])} and {clauses[-1]}."
