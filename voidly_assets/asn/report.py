"""The re-evaluation as the ledger keeps it and as it is published."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from voidly_assets.asn import caveats
from voidly_assets.asn.floor import is_density_label
from voidly_assets.asn.graph import COUNTRY_OUT, HELD_OUT_BY
from voidly_assets.asn.labels import label_counts
from voidly_assets.asn.reeval import NOT_EVALUATED, Figures
from voidly_assets.gate.ledger import Entry
from voidly_assets.settings import Settings
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.tables.asn import GNN, INPUTS, TARGET

BULKY = ("predictions", "null_permutation", "null_country")


@dataclass(frozen=True)
class Evidence:
    """The tables that the model was built from."""

    labels: pd.DataFrame
    features: pd.DataFrame
    snapshots: pd.DataFrame

    def caveats(self, country_out: Figures, as_of: date, settings: AsnSettings) -> list[str]:
        return [
            *caveats.on_evidence(self.labels, as_of, settings),
            *caveats.on_graph(self.snapshots, self.features, settings),
            *caveats.on_result(country_out, settings),
        ]


def decision_details(
    figures: Mapping[str, Figures], evidence: Evidence, as_of: date, settings: AsnSettings
) -> dict[str, Any]:
    scores = {name: {k: v for k, v in own.items() if k not in BULKY} for name, own in figures.items()}
    return {
        "question": "a network blocks most of what is tested there",
        "split": {
            "protocol": COUNTRY_OUT,
            "folds": figures[COUNTRY_OUT].get("folds", 0),
            **label_counts(evidence.labels, settings),
        },
        "compared": [],
        "scores": {GNN: scores},
        "caveats": evidence.caveats(figures[COUNTRY_OUT], as_of, settings),
    }


def skipped(reason: str) -> dict[str, Any]:
    return {
        "model": GNN,
        "target": TARGET,
        "skipped": reason,
        "passed_promote_floor": False,
        **dict.fromkeys(HELD_OUT_BY, NOT_EVALUATED),
        "caveats": [],
    }


def sidecar(
    entry: Entry, figures: Mapping[str, Figures], evidence: Evidence, settings: Settings
) -> dict[str, Any]:
    country_out = figures[COUNTRY_OUT]
    return {
        "model": GNN,
        "target": TARGET,
        "skipped": None,
        "passed_promote_floor": entry["promotes"],
        **{name: entry[name] for name in ("verdict", "published_verdict", "policy", "decision_id", "rules")},
        "graph_adds": country_out.get("graph_adds"),
        "density_label": is_density_label(country_out, settings.asn),
        "caveats": evidence.caveats(country_out, date.fromisoformat(entry["as_of"]), settings.asn),
        "labels": label_counts(evidence.labels, settings.asn),
        "graph": {"nodes": len(evidence.features), "snapshots": evidence.snapshots.to_dict("records")},
        "features": [column.name for column in INPUTS],
        "interval_level": settings.gate.interval,
        "settings": settings.asn.model_dump(mode="json"),
        **figures,
    }
