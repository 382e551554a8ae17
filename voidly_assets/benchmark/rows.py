"""One benchmark row: a model beside its baselines, on the same holdout rows."""

import math
from collections.abc import Mapping
from typing import Any

from voidly_assets.evaluation.scorecard import clearly_above, clearly_below
from voidly_assets.models.baselines import SEES_THE_FUTURE
from voidly_assets.models.declaration import Model
from voidly_assets.settings.forecast import GateSettings

Figures = Mapping[str, Any]
PUBLISHED_METRICS = ("f1", "auc", "pr_auc", "brier", "precision", "recall", "n", "positives", "pos_rate")
SUSPICIOUS_AUC = 0.999
STATIC_LABEL = 0.98
"""Share of rows that repeat the label before them."""
METHOD = {
    "rows": "Each model and its baselines are scored on the same forward holdout rows.",
    "lift_vs_predict_yesterday": "Percentage points; the Brier sign is flipped so that positive is better.",
    "barely_beats_baseline": "The lift in `barely_beats_metric` is under the margin, or undefined.",
    "lift_vs_strongest_knowable": "Over the baseline with the best Brier score among those knowable on "
    "the day, with intervals from resampling countries and time blocks.",
    "honest_caveats": "Derived from each row's figures: a near-perfect AUC, few positives, a label that "
    "barely changes, a baseline that sees the future, no clear skill, a failed audit.",
}


def _caveats(
    own: Figures, yesterday: Figures, changes: int, leak: str | None, gate: GateSettings
) -> list[str]:
    n, positives = own["n"], own["positives"]
    better, worse = (
        clearly(own, "brier_skill_vs_strongest", 0) for clearly in (clearly_above, clearly_below)
    )
    applies = {
        f"It failed the leakage audit ({leak}), so these figures mean nothing.": leak is not None,
        f"An AUC of {own['auc']:.3f} more often means a standing state or a leak than foresight.": own["auc"]
        >= SUSPICIOUS_AUC,
        f"Only {positives} of {n} rows are positive, too few to rely on.": positives < gate.few_positives,
        f"Only {n - positives} of {n} rows are negative, too few to rely on.": n - positives
        < gate.few_positives,
        f"The label changes on only {changes} of {n} rows, so repeating it scores well.": changes
        <= (1 - STATIC_LABEL) * n,
        f"predict_yesterday (F1 {yesterday['f1']:.2f}) repeats a label that is not yet known on the day, so "
        "no real forecast could match it that way.": yesterday["f1"] > 0,
        "It is clearly worse than the strongest baseline that is knowable on the day.": worse,
        "It does not clearly beat the strongest baseline that is knowable on the day.": not (better or worse),
    }
    return [caveat for caveat, holds in applies.items() if holds]


def benchmark_row(
    model: Model,
    cuts: Mapping[str, Figures],
    baselines: Mapping[str, Figures],
    leak: str | None,
    gate: GateSettings,
) -> dict[str, Any]:
    own, yesterday = cuts["all"], baselines["predict_yesterday"]
    lift = {
        f"{m}_pp": 100 * sign * (own[m] - yesterday[m]) for m, sign in (("f1", 1), ("auc", 1), ("brier", -1))
    }
    # As published, the models that only rank are judged by AUC.
    judged_by = "auc" if model.family in ("trajectory", "contagion", "duration", "per_domain") else "f1"
    judged_lift = lift[f"{judged_by}_pp"]
    extras = (
        "threshold",
        "within_country_auc",
        "concordance",
        "auc_interval",
        "brier_interval",
        "f1_interval",
    )
    return {
        "model_id": model.name,
        "family": model.family,
        "horizon": model.target.horizon_name,
        "target": model.target.name,
        "model_metrics": {m: own[m] for m in (*PUBLISHED_METRICS, *extras) if m in own},
        "baseline_metrics": {
            name: {m: figures[m] for m in PUBLISHED_METRICS} | {"sees_the_future": name == SEES_THE_FUTURE}
            for name, figures in baselines.items()
        },
        "lift_vs_predict_yesterday": lift,
        "barely_beats_baseline": math.isnan(judged_lift) or judged_lift < gate.barely_beats_points,
        "barely_beats_metric": judged_by,
        "lift_vs_strongest_knowable": {
            "baseline": min(
                baselines.keys() - {SEES_THE_FUTURE}, key=lambda name: (baselines[name]["brier"], name)
            ),
            "brier_skill": own["brier_skill_vs_strongest"],
            "brier_skill_interval": own.get("brier_skill_vs_strongest_interval"),
            "auc_lift": own["auc_lift_vs_strongest"],
            "auc_lift_interval": own.get("auc_lift_vs_strongest_interval"),
        },
        "versus_reference": {m: v for m, v in own.items() if model.variant_of and model.variant_of in m},
        "source": "forward holdout, retrained for this benchmark",
        "honest_caveats": _caveats(own, yesterday, cuts["transition"]["n"], leak, gate),
    }
