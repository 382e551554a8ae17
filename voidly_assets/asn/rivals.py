"""Simpler ways to the same ranking, each scored on the GNN's folds."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from voidly_assets.asn.graph import Graph
from voidly_assets.tables.asn import DENSITY, INPUTS
from voidly_assets.tables.declaration import Column

Rival = Callable[[Graph, np.ndarray], np.ndarray]
"""From a folds × networks training mask to each fold's scores for the labelled networks."""


def risk_tier(graph: Graph, trains_on: np.ndarray) -> np.ndarray:
    tier = graph.nodes["risk_tier"].to_numpy()[graph.labelled["node"]]
    return np.broadcast_to(tier / max(tier.max(), 1), trains_on.shape)


def neighbour_mean(graph: Graph, trains_on: np.ndarray) -> np.ndarray:
    nodes, y = graph.labelled["node"].to_numpy(), graph.labelled["y"].to_numpy()
    linked = graph.adjacency[nodes][:, nodes]
    count, positive = trains_on @ linked, (trains_on * y) @ linked
    # One fallback for all folds: each fold's own base rate would rank backwards and flatter the GNN.
    return np.where(count > 0, positive / np.maximum(count, 1), y.mean())


def logistic_on(columns: tuple[Column, ...]) -> Rival:
    def logistic(graph: Graph, trains_on: np.ndarray) -> np.ndarray:
        x = graph.inputs()[[column.name for column in columns]].to_numpy()[graph.labelled["node"]]
        y = graph.labelled["y"].to_numpy()
        scores = []
        for train in trains_on:
            scaled = StandardScaler().fit(x[train]).transform(x)
            model = LogisticRegression(class_weight="balanced", solver="newton-cholesky")
            scores.append(model.fit(scaled[train], y[train]).predict_proba(scaled)[:, 1])
        return np.array(scores)

    return logistic


RIVALS: dict[str, Rival] = {
    "risk_tier": risk_tier,
    "logistic": logistic_on(INPUTS),
    "density": logistic_on(DENSITY),
    "neighbour_mean": neighbour_mean,
}
