"""The two sidecars on forecast v2 against v1."""

from typing import Any

from voidly_assets.evaluation.scorecard import baselines_in, label_dynamics, scorecards
from voidly_assets.features.momentum import family_of
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.atlas import FORECAST_V1, FORECAST_V2
from voidly_assets.pipeline.deciding import LEDGER
from voidly_assets.pipeline.gate import decision_asset
from voidly_assets.pipeline.inputs import scored
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Run, Summary, step
from voidly_assets.publish.names import MOMENTUM_GATE, MOMENTUM_SUMMARY
from voidly_assets.tables.features import FEATURES
from voidly_assets.tables.forecast import FEATURE_GAIN, LABELS, MODEL_RUNS, SCORES

TARGET, PAIR = FORECAST_V2.target, (FORECAST_V1, FORECAST_V2)
DECISION_FIELDS = ("decision_id", "challenger", "incumbent", "verdict", "published_verdict", "rules", "split")


@step(
    "publish",
    deps=[
        decision_asset(TARGET.name),
        "labels",
        *(name for model in PAIR for name in (model.name, *(s.asset_name for s in model.features))),
    ],
    records=LEDGER,
    publishes=[MOMENTUM_GATE, MOMENTUM_SUMMARY],
    kinds=["json"],
    weekly=True,
)
def forecast_v2_sidecars(run: Run) -> Summary:
    """Forecast v2 against v1 and the baselines: the gate, the size of the leak, and what v2 leaned on."""
    store, ledger = run.store, Ledger(run.store)
    if len(scored(run, PAIR)) < len(PAIR):
        reason = next(r for m in PAIR for r in store.read(MODEL_RUNS, m.name)["reason"].dropna())
        for name in (MOMENTUM_GATE, MOMENTUM_SUMMARY):
            publish(run, name, {"target": TARGET.name, "skipped": reason})
        return Summary(skipped=reason)
    cards = {
        name: card for (name, target), card in scorecards(store.read(SCORES)).items() if target == TARGET.name
    }

    def figures(protocol: str, cut: str, names: list[str]) -> dict[str, Any]:
        return {name: cards[name][protocol][cut] for name in names}

    models = [model.name for model in PAIR]
    # Once v2 is champion, it is v1 that challenges.
    today = [
        e for e in ledger.entries(TARGET.name) if e["as_of"] == str(run.as_of) and e["verdict"] != "rollback"
    ]
    latest = max(
        (e for e in today if e["challenger"] in models), key=lambda e: (e["challenger"], e["sequence"])
    )
    decision = ledger.get(latest["decision_id"])
    forward = {
        protocol: figures(protocol, "all", models) | baselines_in(cards[FORECAST_V2.name][protocol])
        for protocol in ("holdout", "rolling")
    }
    publish(
        run, MOMENTUM_GATE, {"target": TARGET.name, **{f: decision[f] for f in DECISION_FIELDS}, **forward}
    )

    gain = store.read(FEATURE_GAIN, FORECAST_V2.name)
    features = [c for s in FORECAST_V2.features for c in store.relation(FEATURES, s.name).columns]
    features = [name for name in features if name not in FEATURES.names]
    summary = {
        "target": TARGET.name,
        **{field: decision[field] for field in DECISION_FIELDS[:5]},
        "forward": {protocol: figures(protocol, "all", models) for protocol in forward},
        "shuffled_leaky": figures("shuffled", "all", models),
        "transition_only": {protocol: figures(protocol, "transition", models) for protocol in forward},
        "label": label_dynamics(store.read(LABELS, TARGET.name)),
        "features": {name: family_of(name) for name in features},
        "gain_by_family": dict.fromkeys(map(family_of, features), 0.0)
        | gain.groupby(gain["feature"].map(family_of))["gain"].sum().to_dict(),
        "notes": [
            "Shuffled scores measure the leak of a random split. They are not forecasting skill.",
            "predict_yesterday repeats a label that covers six days which have not happened yet.",
            "Transition rows are picked by their outcome, so any sensible model ranks them backwards.",
        ],
    }
    publish(run, MOMENTUM_SUMMARY, summary)
    return Summary({"verdict": decision["verdict"], "published_verdict": decision["published_verdict"]})


STEPS = [forecast_v2_sidecars]
