"""What the out-of-fold scores of one protocol add up to."""

import math
from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.asn.significance import auc_draws, country_test, permutation_test
from voidly_assets.evaluation.metrics import Resample, alert_scores, interval
from voidly_assets.settings import Settings
from voidly_assets.tables.asn import GNN

GRAPH_FREE = ("risk_tier", "logistic", "density")
"""The rivals that know nothing about a network's neighbours."""
THRESHOLD = 0.5
Figures = dict[str, Any]
NOT_EVALUATED: Figures = {"auc": math.nan, "n": 0, "p_permutation": math.nan, "p_country": math.nan}


def evaluate(predictions: pd.DataFrame, protocol: str, settings: Settings) -> Figures:
    chosen = predictions[predictions["protocol"] == protocol].sort_values("asn")
    if chosen.empty:
        return dict(NOT_EVALUATED)
    models = {str(name): rows for name, rows in chosen.groupby("model")}
    rows, level = models.pop(GNN), settings.gate.interval
    draws = auc_draws(rows, settings.asn)
    auc, *bounds = interval(draws, level)
    rivals = {
        name: _against(draws, auc_draws(theirs, settings.asn), level) for name, theirs in models.items()
    }
    by_row, by_country = permutation_test(rows, settings.asn), country_test(rows, settings.asn)
    means = rows.groupby("y")["p"].mean()
    return {
        "auc": auc,
        "auc_interval": bounds,
        "n": len(rows),
        "positives": int(rows["y"].sum()),
        "countries": rows["country"].nunique(),
        "folds": rows["fold"].nunique(),
        "p_permutation": by_row.pop("p"),
        "p_country": by_country.pop("p"),
        "null_permutation": by_row,
        "null_country": by_country,
        "confusion": _confusion(rows["y"].to_numpy(), rows["p"].to_numpy() >= THRESHOLD),
        "mean_score_censors": means[1],
        "mean_score_clean": means[0],
        "score_gap": means[1] - means[0],
        "rivals": rivals,
        # Beating rivals that rank backwards is no achievement, so it must beat chance too.
        "graph_adds": bounds[0] > 0.5
        and all(rivals[name]["gnn_lift_interval"][0] > 0 for name in GRAPH_FREE),
        "predictions": rows.sort_values(["fold", "asn"])[["fold", "asn", "country", "y", "p"]].to_dict(
            "records"
        ),
    }


def _against(ours: np.ndarray, theirs: np.ndarray, level: float) -> Figures:
    auc, *bounds = interval(theirs, level)
    lift, *lift_bounds = interval(ours - theirs, level)
    return {"auc": auc, "auc_interval": bounds, "gnn_lift": lift, "gnn_lift_interval": lift_bounds}


def _confusion(y: np.ndarray, called: np.ndarray) -> Figures:
    tn, fp, fn, tp = np.bincount(2 * y + called, minlength=4)
    rates = {name: value[0] for name, value in alert_scores(y, called, Resample.plain(len(y))).items()}
    return {"threshold": THRESHOLD, "tp": tp, "fn": fn, "tn": tn, "fp": fp, **rates}
