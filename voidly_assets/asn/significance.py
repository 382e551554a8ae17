"""Two tests of a pooled AUC against chance, and its draws with whole countries resampled.

AUC − 0.5 is a sum over networks of (centred label) × (centred rank), so neither test refits or re-ranks.
"""

from typing import Any

import numpy as np
import pandas as pd

from voidly_assets.evaluation.metrics import Resample, ranking_scores
from voidly_assets.settings.asn import AsnSettings

HISTOGRAM_EDGES = np.linspace(0, 1, 51)
SHARED_TRAINING = np.sqrt(2)
"""Two countries that agree by luck each train the model that scores the other, so the same luck is
counted twice. Without skill that doubles the variance that fixed scores show, so the spread is widened."""


def permutation_test(rows: pd.DataFrame, settings: AsnSettings) -> dict[str, Any]:
    """As published: shuffles the labels, which treats the networks as independent."""
    labels, ranks, scale = _centred(rows)
    generator = np.random.default_rng(settings.seed)
    null = np.array([generator.permutation(labels) @ ranks for _ in range(settings.draws)])
    return _against(null, labels @ ranks, scale)


def country_test(rows: pd.DataFrame, settings: AsnSettings) -> dict[str, Any]:
    """Flips the sign of each country's share of the sum.

    Without skill a country is as likely to help as to hurt, however alike its networks are, and one
    large country is one coin toss.
    """
    labels, ranks, scale = _centred(rows)
    shares = np.bincount(pd.factorize(rows["country"], sort=True)[0], labels * ranks)
    signs = np.random.default_rng(settings.seed).choice([-1, 1], (settings.draws, len(shares)))
    return _against(SHARED_TRAINING * signs @ shares, shares.sum(), scale)


def auc_draws(rows: pd.DataFrame, settings: AsnSettings) -> np.ndarray:
    """The AUC, then one per draw of countries. Models scored on the same rows get the same draws."""
    draws = Resample.of(rows.assign(day=pd.Timestamp(0)), settings.draws, seed=settings.seed)
    aucs = ranking_scores(rows["y"].to_numpy(), rows["p"].to_numpy(), draws)["auc"]
    return np.clip(aucs[0] + SHARED_TRAINING * (aucs - aucs[0]), 0, 1)


def _centred(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, int]:
    """Scaled to whole numbers, so that a draw which ties with the observed sum does so exactly."""
    y, n = rows["y"].to_numpy(float), len(rows)
    return n * y - y.sum(), 2 * rows["p"].rank().to_numpy() - (n + 1), int(2 * n * y.sum() * (n - y.sum()))


def _against(null: np.ndarray, observed: float, scale: int) -> dict[str, Any]:
    aucs = 0.5 + null / scale
    return {
        "p": (1 + (null >= observed).sum()) / (1 + len(null)),
        "draws": len(null),
        "mean": aucs.mean(),
        "p95": np.quantile(aucs, 0.95),
        # Flipped signs can overshoot the range of an AUC.
        "histogram": {
            "edges": HISTOGRAM_EDGES.round(2),
            "counts": np.histogram(aucs.clip(0, 1), HISTOGRAM_EDGES)[0],
        },
    }
