"""The rules that a forecaster must pass."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.scorer import Comparison
from voidly_assets.gate.rules import Outcome, Rule
from voidly_assets.settings import Settings

A_PUBLISHED = Rule("A_published", "Holdout F1 is well above predict_yesterday's", ("published",))
B_PUBLISHED = Rule("B_published", "Holdout F1 is no worse than the incumbent's", ("published",))
A = Rule("A", "Rolling F1 is well above persistence's", ("strict",))
B = Rule("B", "Rolling F1 is no worse than the incumbent's", ("strict",))
C = Rule("C", "Shuffled F1 is not far below the incumbent's", ("strict", "published"))
D = Rule("D", "Rolling Brier skill over the strongest knowable baseline is clear", ("strict",), "lower", ">")
E = Rule("E", "The leakage audits pass", ("strict",))
F = Rule("F", "D holds with an interval widened for each earlier try", ("strict",), "lower", ">")


def judge(
    challenger: str,
    incumbent: str,
    predictions: Mapping[str, pd.DataFrame],
    audited: tuple[bool | None, str],
    settings: Settings,
    tries: int = 1,
) -> list[Outcome]:
    """`predictions` holds the challenger's, the incumbent's and the baselines'. `tries` counts this one."""
    gate = settings.gate
    compared = {p: Comparison.of(predictions, p) for p in ("holdout", "rolling", "shuffled")}

    def outcome(
        rule: Rule,
        threshold: float,
        both: Comparison,
        values: np.ndarray,
        detail: str,
        level: float = gate.interval,
    ) -> Outcome:
        positives, rows = int(both.y.sum()), len(both.y)
        if min(positives, rows - positives) < gate.min_positives:
            return Outcome(rule, threshold, math.nan, detail=f"{positives} of {rows} rows are positive")
        return Outcome(rule, threshold, *metrics.interval(values, level), detail)

    def f1_gain(rule: Rule, threshold: float, protocol: str, rival: str) -> Outcome:
        both = compared[protocol]
        if rival not in both.alert:
            return Outcome(rule, threshold, math.nan, detail=f"{rival} has no predictions")
        draws = both.draws(settings)
        ours, theirs = (metrics.alert_scores(both.y, both.alert[n], draws)["f1"] for n in (challenger, rival))
        return outcome(
            rule, threshold, both, ours - theirs, f"{ours[0]:.3f} against {rival}'s {theirs[0]:.3f}"
        )

    rolling = compared["rolling"]
    strongest = rolling.strongest_baseline()
    skill = metrics.brier_skill(
        rolling.y, rolling.p[challenger], rolling.p[strongest], rolling.draws(settings)
    )
    clean, audit_detail = audited
    # Asked every week, a model without skill would sooner or later be lucky once.
    wider = 1 - (1 - gate.interval) / tries
    return [
        f1_gain(A_PUBLISHED, gate.f1_margin, "holdout", "predict_yesterday"),
        f1_gain(B_PUBLISHED, 0 - gate.forward_tolerance, "holdout", incumbent),
        f1_gain(A, gate.f1_margin, "rolling", "persistence"),
        f1_gain(B, 0 - gate.forward_tolerance, "rolling", incumbent),
        f1_gain(C, 0 - gate.stratified_tolerance, "shuffled", incumbent),
        outcome(D, gate.min_brier_skill, rolling, skill, f"against {strongest}"),
        Outcome(E, 1, math.nan if clean is None else float(clean), detail=audit_detail),
        outcome(
            F, gate.min_brier_skill, rolling, skill, f"try {tries} in a year: {wider:.1%} interval", wider
        ),
    ]
