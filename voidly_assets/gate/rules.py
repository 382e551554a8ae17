"""Rules are data, and a verdict is what a set of them adds up to."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

Policy = Literal["strict", "published"]
Verdict = Literal["promote", "reject", "insufficient_evidence"]


@dataclass(frozen=True)
class Rule:
    id: str
    """Permanent: old decisions name it."""
    passes_when: str
    policies: tuple[Policy, ...]
    on: Literal["value", "lower"] = "value"
    """Whether the figure itself is held to the threshold, or the lower end of its interval."""
    comparison: Literal[">=", ">", "<"] = ">="


@dataclass(frozen=True)
class Outcome:
    rule: Rule
    threshold: float
    value: float
    lower: float = math.nan
    upper: float = math.nan
    detail: str = ""

    @property
    def passed(self) -> bool | None:
        """None where the figure is undefined, which never passes."""
        figure = getattr(self, self.rule.on)
        if math.isnan(figure):
            return None
        # Rounded, so that a gain of exactly the margin is not lost to floating point.
        gap = round(figure - self.threshold, 12)
        return bool({">=": gap >= 0, ">": gap > 0, "<": gap < 0}[self.rule.comparison])

    def as_record(self) -> dict[str, Any]:
        figures = asdict(self)
        return {**figures.pop("rule"), **figures, "passed": self.passed}


def verdict(outcomes: Sequence[Outcome], policy: Policy) -> Verdict:
    results = [outcome.passed for outcome in outcomes if policy in outcome.rule.policies]
    if False in results:
        return "reject"
    return "promote" if results and all(results) else "insufficient_evidence"
