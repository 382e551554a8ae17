"""The rules that a forecaster must pass."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.scorer import Comparison
from voidly_assets.gate.rules import Outcome, Rule
from voidly_assets.models.baselines import is_baseline
from voidly_assets.settings import Settings

A_PUBLISHED = Rule("A_published", "Holdout F1 is well above predict_yesterday's", ("published",))
B_PUBLISHED = Rule("B_published", "Holdout F1 is no worse than the incumbent's", ("published",))
C = Rule("C", "Shuffled F1 is not far below the incumbent's", ("published",))
BASELINE = Rule(
    "baseline", "Its Brier score clearly beats the strongest baseline's", ("strict",), "lower", ">"
)
INCUMBENT = Rule("incumbent", "Its Brier score clearly beats the incumbent's", ("strict",), "lower", ">")
AUDIT = Rule("E", "The leakage audit passes", ("strict",))
UNUSABLE = Rule("unusable", "The champion can no longer forecast", ("strict", "published"))


@dataclass(frozen=True)
class Contest:
    """One challenger's predictions beside its rivals', by name, the baselines among them."""

    challenger: str
    predictions: Mapping[str, pd.DataFrame]
    settings: Settings
    tries: int = 1
    """The times that it has been judged in a year, this one included."""

    def _beside(self, rival: str | None, protocol: str) -> Comparison:
        names = [self.challenger, *(n for n in self.predictions if n == rival or is_baseline(n))]
        return Comparison.of({name: self.predictions[name] for name in names}, protocol)

    def beats(self, rule: Rule, rival: str | None = None) -> Outcome:
        """On the rolling folds; without a `rival`, the strongest baseline."""
        gate = self.settings.gate
        if rival and rival not in self.predictions:
            return Outcome(rule, gate.min_brier_skill, math.nan, detail=f"{rival} was not scored this time")
        both = self._beside(rival, "rolling")
        if (events := both.events()) < gate.min_positives:
            detail = f"the folds hold {events} separate events, and a verdict needs {gate.min_positives}"
            return Outcome(rule, gate.min_brier_skill, math.nan, detail=detail)
        # Asked every week, a model without skill would sooner or later be lucky once.
        rival, level = rival or both.strongest_baseline(), 1 - (1 - gate.interval) / self.tries
        skill = metrics.skill_interval(
            both.y, both.p[self.challenger], both.p[rival], both.draws(self.settings), level
        )
        detail = f"against {rival}; try {self.tries} in a year, so a {level:.1%} interval"
        return Outcome(rule, gate.min_brier_skill, *skill, detail)

    def f1_gain(self, rule: Rule, threshold: float, protocol: str, rival: str) -> Outcome:
        if rival not in self.predictions:
            return Outcome(rule, threshold, math.nan, detail=f"{rival} was not scored this time")
        both = self._beside(rival, protocol)
        positives, rows = int(both.y.sum()), len(both.y)
        if min(positives, rows - positives) < self.settings.gate.min_positives:
            return Outcome(rule, threshold, math.nan, detail=f"{positives} of {rows} rows are positive")
        draws = both.draws(self.settings)
        ours, theirs = (
            metrics.alert_scores(both.y, both.alert[n], draws)["f1"] for n in (self.challenger, rival)
        )
        detail = f"{ours[0]:.3f} against {rival}'s {theirs[0]:.3f}"
        return Outcome(rule, threshold, *metrics.interval(ours - theirs, self.settings.gate.interval), detail)

    def judge(
        self, incumbent: str, published_incumbent: str, audited: tuple[bool | None, str]
    ) -> list[Outcome]:
        gate, (clean, audit_detail) = self.settings.gate, audited
        return [
            self.beats(INCUMBENT, incumbent),
            self.beats(BASELINE),
            Outcome(AUDIT, 1, math.nan if clean is None else float(clean), detail=audit_detail),
            self.f1_gain(A_PUBLISHED, gate.f1_margin, "holdout", "predict_yesterday"),
            self.f1_gain(B_PUBLISHED, 0 - gate.forward_tolerance, "holdout", published_incumbent),
            self.f1_gain(C, 0 - gate.stratified_tolerance, "shuffled", published_incumbent),
        ]
