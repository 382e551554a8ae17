"""The paired difference between two models of one target, in figures and in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from voidly_assets.errors import InputError
from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.metrics import Estimate
from voidly_assets.evaluation.scorer import Comparison
from voidly_assets.settings import Settings


@dataclass(frozen=True)
class Difference:
    a: str
    b: str
    target: str
    protocol: str
    skill: Estimate
    """The Brier skill of `a` against `b`: above 0, `a` is the better."""
    sentence: str
    overall: pd.DataFrame = field(repr=False)
    """By `metric`: `a`, `b`, and their `difference` with its `lower` and `upper` end."""
    by_week: pd.DataFrame = field(repr=False)
    """By `week`, from its Monday: `rows`, `positives`, `brier_a`, `brier_b` and their `difference`."""

    def __str__(self) -> str:
        return self.sentence


def longest_test(predictions: Mapping[str, pd.DataFrame]) -> str:
    rolling = all((rows["protocol"] == "rolling").any() for rows in predictions.values())
    return "rolling" if rolling else "holdout"


def paired_difference(
    predictions: Mapping[str, pd.DataFrame], settings: Settings, caveats: Sequence[str] = ()
) -> Difference:
    """Between the two in `predictions`, on the longest forward test that both took."""
    (a, b), protocol = predictions, longest_test(predictions)
    try:
        both = Comparison.of(predictions, protocol)
    except ValueError:
        raise InputError(
            f"{a} and {b} were not scored on the same rows: train both with `voidly run`"
        ) from None
    if both.rows.empty:
        raise InputError(f"{a} and {b} have no country in common")
    y, draws, level = both.y, both.draws(settings), settings.gate.interval
    skill = metrics.skill_interval(y, both.p[a], both.p[b], draws, level)
    ours, theirs = (
        {"brier": metrics.brier(y, both.p[name], draws), **metrics.ranking_scores(y, both.p[name], draws)}
        for name in (a, b)
    )
    overall = pd.DataFrame(
        [
            (name, ours[name][0], theirs[name][0], *metrics.interval(ours[name] - theirs[name], level))
            for name in ours
        ],
        columns=["metric", "a", "b", "difference", "lower", "upper"],
    )
    sentence = " ".join([*caveats, _sentence(both, settings)])
    return Difference(a, b, both.rows["target"].iloc[0], protocol, skill, sentence, overall, _by_week(both))


def _by_week(both: Comparison) -> pd.DataFrame:
    """Differences, not skill: in a week without events, a ratio of two tiny errors can be anything."""
    a, b = ((p - both.y) ** 2 for p in both.p.values())
    rows = both.rows.assign(week=both.rows["day"].dt.to_period("W").dt.start_time, a=a, b=b)
    weeks = rows.groupby("week", as_index=False).agg(
        rows=("y", "size"), positives=("y", "sum"), brier_a=("a", "mean"), brier_b=("b", "mean")
    )
    return weeks.assign(difference=weeks["brier_a"] - weeks["brier_b"])


def _sentence(both: Comparison, settings: Settings) -> str:
    (a, b), rows, events, gate = both.p, both.rows, both.events(), settings.gate
    target = rows["target"].iloc[0]
    tested = f"{len(rows):,} forecasts from {rows['day'].min():%Y-%m-%d} to {rows['day'].max():%Y-%m-%d}"
    if np.array_equal(both.p[a], both.p[b]):
        return f"{a} and {b} gave the same {tested}."
    if events < gate.min_positives:
        return (
            f"There are too few events to tell {a} from {b} on {target}: "
            f"{events} in {tested}, and a verdict needs {gate.min_positives}."
        )
    # From the side of the smaller error: the order of the names then changes no verdict, and no skill is
    # thousands of percent below zero.
    ahead, behind = sorted(both.p, key=lambda name: ((both.p[name] - both.y) ** 2).sum())
    skill = metrics.skill_interval(both.y, both.p[ahead], both.p[behind], both.draws(settings), gate.interval)
    if np.isnan(skill.lower):
        return f"{a} cannot be told from {b} on {target}: {tested} give no interval."
    verdict = "neither clearly better nor worse" if skill.lower <= 0 else "better" if ahead == a else "worse"
    return (
        f"{a} is {verdict} than {b} on {target}: the Brier score of {ahead} is {skill.value:.1%} lower "
        f"({gate.interval:.0%} interval {skill.lower:.1%} to {skill.upper:.1%}), "
        f"over {tested}, with {events:,} events."
    )
