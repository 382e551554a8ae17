"""Reading the long `scores` table back as nested figures."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pandas as pd

Scorecard = dict[str, dict[str, dict[str, Any]]]
"""By protocol, cut and metric. An interval stands under the metric's name plus `_interval`."""

BASELINE_CUT = "baseline_"
"""Followed by a name, it holds that baseline's figures on the model's own rows."""


def baselines_in(cuts: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {cut.removeprefix(BASELINE_CUT): cuts[cut] for cut in cuts if cut.startswith(BASELINE_CUT)}


def scorecards(scores: pd.DataFrame) -> dict[tuple[str, str], Scorecard]:
    """By model and target. An undefined figure is NaN."""
    cards: dict[tuple[str, str], Scorecard] = defaultdict(dict)
    for model, target, protocol, cut, metric, value, lower, upper in scores.to_numpy().tolist():
        figures = cards[model, target].setdefault(protocol, {}).setdefault(cut, {})
        figures[metric] = (
            int(value) if metric in ("n", "positives", "events", "events_caught", "alerts") else value
        )
        if not math.isnan(lower):
            figures[f"{metric}_interval"] = [lower, upper]
    return dict(cards)


def clearly_above(figures: Mapping[str, Any], metric: str, floor: float) -> bool:
    """Whether the whole interval is. An undefined one never is."""
    return bool(figures.get(f"{metric}_interval", [floor])[0] > floor)


def clearly_below(figures: Mapping[str, Any], metric: str, ceiling: float) -> bool:
    return bool(figures.get(f"{metric}_interval", [ceiling])[-1] < ceiling)


def label_dynamics(labels: pd.DataFrame) -> dict[str, float]:
    """How little the label moves from one row to the next, which is all that `predict_yesterday` knows."""
    pairs = labels[["y", "previous_y"]].dropna()
    changed = pairs["y"] != pairs["previous_y"]
    varies = bool((pairs.std() > 0).all())
    return {
        "rows": len(pairs),
        "transitions": int(changed.sum()),
        "same_as_previous": 1 - changed.mean(),
        "autocorrelation": pairs["y"].corr(pairs["previous_y"]) if varies else float("nan"),
    }
