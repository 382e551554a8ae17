"""A score for every network in the graph, with what it rests on."""

import numpy as np
import pandas as pd

from voidly_assets.asn.caveats import OF_SOURCE
from voidly_assets.asn.graph import COUNTRY_OUT, Graph
from voidly_assets.asn.sage import score_every_network
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.tables.asn import GNN

CAVEATS = {
    "held_out": "Scored with its country's labels held out; its own label is the better evidence.",
    "unlabelled": "Measured too little or too ambiguously to label, so the score is unchecked.",
    "unmeasured": "Never measured. The model was tested only on measured networks, so this is extrapolation.",
}
NOT_PROMOTED = "The model did not pass the promote floor: do not quote this score. "
NO_LINKS = " It has no links in the AS graph."
SIMULATED = "Simulated. "


def score_networks(
    graph: Graph,
    predictions: pd.DataFrame,
    settings: AsnSettings,
    *,
    source: str,
    passed: bool,
    simulated: bool,
) -> pd.DataFrame:
    """A labelled network gets its country-out score, since the final model has seen its label."""
    nodes = graph.nodes
    tested = predictions[(predictions["model"] == GNN) & (predictions["protocol"] == COUNTRY_OUT)]
    held_out = tested.set_index("asn").reindex(nodes["asn"]).set_axis(nodes.index)
    final = pd.Series(score_every_network(graph, settings), nodes.index)
    basis = (
        nodes["has_evidence"].map({1: "unlabelled", 0: "unmeasured"}).mask(held_out["y"].notna(), "held_out")
    )
    opening = (SIMULATED if simulated else "") + ("" if passed else NOT_PROMOTED)
    opening += f"{OF_SOURCE[source]} " if source in OF_SOURCE else ""
    return nodes.assign(
        score=held_out["p"].fillna(final),
        basis=basis,
        y=held_out["y"],
        passed_promote_floor=passed,
        caveat=opening + basis.map(CAVEATS) + np.where(nodes["degree"] == 0, NO_LINKS, ""),
    ).sort_values(["score", "asn"], ascending=[False, True])
