"""Out-of-fold scores of the GNN and its rivals."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd

from voidly_assets.asn.graph import HELD_OUT_BY, Graph
from voidly_assets.asn.rivals import RIVALS, Rival
from voidly_assets.asn.sage import fit_folds
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.tables.asn import ASN_PREDICTIONS, GNN


def out_of_fold(
    graph: Graph, settings: AsnSettings, protocols: Collection[str] = HELD_OUT_BY
) -> pd.DataFrame:
    models: dict[str, Rival] = {GNN: partial(fit_folds, settings=settings), **RIVALS}
    parts = []
    for protocol in protocols:
        fold, trains_on = graph.folds(protocol)
        rows = graph.labelled.assign(
            protocol=protocol, fold=graph.labelled[HELD_OUT_BY[protocol]].astype(str)
        )
        for name, fit in models.items():
            parts.append(rows.assign(model=name, p=fit(graph, trains_on)[fold, np.arange(len(fold))]))
    return pd.concat(parts, ignore_index=True)[ASN_PREDICTIONS.names]
