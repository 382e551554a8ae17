"""The learning problem as arrays, and its leave-out folds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from voidly_assets.errors import Skipped
from voidly_assets.result_cache import digest
from voidly_assets.tables.asn import INPUTS

if TYPE_CHECKING:
    from scipy import sparse

COUNTRY_OUT, AS_OUT = "leave_one_country_out", "leave_one_as_out"
HELD_OUT_BY = {COUNTRY_OUT: "country", AS_OUT: "asn"}


@dataclass(frozen=True)
class Graph:
    nodes: pd.DataFrame
    """Rows of `asn_features`."""
    adjacency: sparse.csr_array
    """Symmetric, in the order of `nodes`."""
    labelled: pd.DataFrame
    """`asn`, `country`, `y`, and `node`, the position in `nodes`."""

    def inputs(self) -> pd.DataFrame:
        """Log counts, standardised. A fold hides labels, not nodes, so every fold has this same scaler."""
        logs = np.log1p(self.nodes[[column.name for column in INPUTS]].astype(float))
        return (logs - logs.mean()) / logs.std(ddof=0).where(logs.nunique() > 1, 1)

    def digests(self) -> list[str]:
        links = self.adjacency
        return [digest(part) for part in (self.nodes, self.labelled, links.indptr, links.indices, links.data)]

    def folds(self, protocol: str) -> tuple[np.ndarray, np.ndarray]:
        """Each labelled network's fold, and a folds × networks mask of whom each fold trains on."""
        fold, held = pd.factorize(self.labelled[HELD_OUT_BY[protocol]])
        return fold, fold != np.arange(len(held))[:, None]


def build_graph(features: pd.DataFrame, links: pd.DataFrame, labels: pd.DataFrame) -> Graph:
    from scipy import sparse

    index = pd.Index(features["asn"])
    labelled = labels.dropna(subset="y")[["asn", "country", "y"]].astype({"y": int}).reset_index(drop=True)
    spread = labelled.groupby("y")["country"].nunique().reindex([0, 1], fill_value=0)
    if spread.min() < 2:
        raise Skipped(
            f"too few labels: censoring networks in {spread[1]} countries and clean ones in {spread[0]}; "
            "holding a country out needs each in two"
        )
    a, b = index.get_indexer(links["a"]), index.get_indexer(links["b"])
    inside = (a >= 0) & (b >= 0)
    one_way = sparse.csr_array((np.ones(inside.sum()), (a[inside], b[inside])), shape=(len(index),) * 2)
    return Graph(features, one_way + one_way.T, labelled.assign(node=index.get_indexer(labelled["asn"])))
