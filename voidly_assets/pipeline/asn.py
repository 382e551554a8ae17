"""Steps from CAIDA's files and per-network evidence to the GNN's decision and scores."""

from dataclasses import asdict, replace
from functools import partial

import pandas as pd

from voidly_assets.asn import caida, features, floor, labels, reeval, report
from voidly_assets.asn.audit import audited_features
from voidly_assets.asn.graph import COUNTRY_OUT, HELD_OUT_BY, Graph, build_graph
from voidly_assets.errors import Skipped
from voidly_assets.files import read_json
from voidly_assets.gate.ledger import Ledger
from voidly_assets.pipeline.deciding import DECIDED_FROM, decision_entry, is_recorded, show_decisions
from voidly_assets.pipeline.sidecar import publish
from voidly_assets.pipeline.step import Check, Finding, Run, Step, Summary, step
from voidly_assets.publish import names
from voidly_assets.result_cache import digest
from voidly_assets.tables.asn import (
    AS_LINKS,
    AS_NAMES,
    AS_SNAPSHOTS,
    ASN_FEATURES,
    ASN_LABELS,
    ASN_PREDICTIONS,
    ASN_SCORES,
    GNN,
    TARGET,
)
from voidly_assets.tables.evidence import ASN_DAY, CURATED_INCIDENTS, RAW_FILES, REJECTED_FILES
from voidly_assets.tables.gate import DECISIONS, LATEST_DECISIONS

PART = "as_links"
NO_GRAPH = "no readable AS relationships in caida/"
READABLE = Check("caida_files_readable", "Whether every CAIDA file that was needed could be read.")
GENUINE = Check("label_is_not_density", "Whether the label is more than measurement counts alone would give.")
JUDGED_ON = ("asn_predictions", "asn_labels", "asn_features", "as_links")
TORCH = ("pytorch",)


@step(
    "asn",
    deps=("raw_caida", "evidence"),
    tables=(AS_LINKS, AS_NAMES, AS_SNAPSHOTS, REJECTED_FILES),
    parts=[PART],
    settings=["evidence"],
    checks=(READABLE,),
    typical_seconds=1,
    weekly=True,
)
def as_links(run: Run) -> Summary:
    """CAIDA's AS graph and names: the newest readable snapshot not after the as-of day, else the oldest."""
    hashes = run.store.read(RAW_FILES, "caida").set_index("path")["sha256"].to_dict()
    found = caida.read_snapshots(hashes, run.store.raw_file, run.as_of, run.settings.evidence, run.cache)
    run.store.write(AS_LINKS, found.rows.get(caida.LINKS, pd.DataFrame()), PART)
    run.store.write(AS_NAMES, found.rows.get(caida.NAMES, pd.DataFrame()), PART)
    run.store.write(AS_SNAPSHOTS, pd.DataFrame(found.used), PART)
    run.store.write(REJECTED_FILES, pd.DataFrame(map(asdict, found.rejections)), PART)
    set_aside = "\n".join(f"{rejection.path}: {rejection.reason}" for rejection in found.rejections)
    return Summary(
        metrics={
            f"{used['dataset']}_{name}": used[name] for used in found.used for name in ("path", "age_days")
        },
        findings={READABLE.name: Finding(not found.rejections, set_aside)},
        # Not raised, which would clear the rejections too.
        skipped=None if caida.LINKS in found.rows else NO_GRAPH,
    )


def _window(run: Run) -> pd.DataFrame:
    return labels.label_window(run.store.read(ASN_DAY), run.as_of, run.settings.asn)


def _links(run: Run) -> pd.DataFrame:
    links = run.store.read(AS_LINKS)
    if links.empty:
        raise Skipped(NO_GRAPH)
    return links


@step("asn", deps=("asn_day",), settings=["asn"], tables=(ASN_LABELS,), weekly=True)
def asn_labels(run: Run) -> Summary:
    rows = labels.label_networks(_window(run), run.settings.asn)
    run.store.write(ASN_LABELS, rows)
    return Summary(metrics=labels.label_counts(rows, run.settings.asn))


@step(
    "asn",
    deps=("asn_day", "as_links", "curated_incidents"),
    settings=["asn"],
    tables=(ASN_FEATURES,),
    typical_seconds=0.5,
    weekly=True,
)
def asn_features(run: Run) -> None:
    """Density and topology of the measured networks and their neighbours. A leaking feature is refused."""
    window, links, names = _window(run), _links(run), run.store.read(AS_NAMES)
    tiers = features.risk_tiers(run.store.read(CURATED_INCIDENTS), run.as_of, run.settings.asn)
    rows = audited_features(lambda rows: features.node_features(rows, links, names, tiers), window)
    run.store.write(ASN_FEATURES, rows)


def _features(run: Run) -> pd.DataFrame:
    rows = run.store.read(ASN_FEATURES)
    if rows.empty:
        _window(run)  # Each raises its own reason for the skip.
        _links(run)
        raise Skipped("asn_features was skipped: materialize it again")
    return rows


def _graph(run: Run) -> Graph:
    return build_graph(_features(run), _links(run), run.store.read(ASN_LABELS))


@step(
    "asn",
    deps=("asn_labels", "asn_features", "as_links", "asn_day"),
    settings=["asn"],
    tables=(ASN_PREDICTIONS,),
    kinds=TORCH,
    main_process_only=True,
    typical_seconds=3,
    weekly=True,
)
def asn_predictions(run: Run) -> Summary:
    graph = _graph(run)

    def refit() -> pd.DataFrame:
        from voidly_assets.asn.predictions import out_of_fold

        return out_of_fold(graph, run.settings.asn)

    run.store.write(ASN_PREDICTIONS, run.cache.get(graph.digests, refit))
    return Summary(metrics={"nodes": len(graph.nodes), "directed_edges": graph.adjacency.nnz})


@step(
    "asn",
    deps=(*JUDGED_ON, "asn_day"),
    records=DECIDED_FROM,
    outside=partial(is_recorded, TARGET),
    settings=["asn", "scoring", "gate"],
    tables=(LATEST_DECISIONS, DECISIONS),
    parts=[TARGET],
    publishes=(names.GNN,),
    kinds=("python",),
    checks=(GENUINE,),
    main_process_only=True,
    weekly=True,
)
def asn_decision(run: Run) -> Summary:
    """The GNN against its promote floor and its rivals, recorded in the ledger and published."""
    try:
        nodes = _features(run)
    except Skipped as reason:
        publish(run, names.GNN, report.skipped(str(reason)))
        raise
    predictions = run.store.read(ASN_PREDICTIONS)
    figures = {protocol: reeval.evaluate(predictions, protocol, run.settings) for protocol in HELD_OUT_BY}
    evidence = report.Evidence(run.store.read(ASN_LABELS), nodes, run.store.read(AS_SNAPSHOTS))
    entry = decision_entry(
        run,
        asset="asn_decision",
        target=TARGET,
        challenger=GNN,
        incumbent=None,
        outcomes=floor.judge(figures[COUNTRY_OUT], run.settings.asn),
        rests_on=JUDGED_ON,
        details=report.decision_details(figures, evidence, run.as_of, run.settings.asn),
    )
    (entry,) = Ledger(run.store).add([entry])
    publish(run, names.GNN, report.sidecar(entry, figures, evidence, run.settings))
    flagged = floor.is_density_label(figures[COUNTRY_OUT], run.settings.asn)
    return replace(show_decisions(run, [entry]), findings={GENUINE.name: Finding(not flagged)})


@step(
    "asn",
    deps=("asn_decision", *JUDGED_ON, "asn_day"),
    settings=["asn"],
    tables=(ASN_SCORES,),
    kinds=TORCH,
    main_process_only=True,
    typical_seconds=0.5,
    weekly=True,
)
def asn_scores(run: Run) -> Summary:
    graph, passed = _graph(run), read_json(run.store.published / names.GNN)["passed_promote_floor"]
    predictions, source = run.store.read(ASN_PREDICTIONS), run.store.read(ASN_LABELS)["source"].iloc[0]
    caveats = {"source": source, "passed": passed, "simulated": run.simulated}

    def refit() -> pd.DataFrame:
        from voidly_assets.asn.scores import score_networks

        return score_networks(graph, predictions, run.settings.asn, **caveats)

    rows = run.cache.get(lambda: [graph.digests(), digest(predictions), caveats], refit)
    run.store.write(ASN_SCORES, rows.merge(run.store.read(AS_NAMES)[["asn", "name"]], how="left"))
    return Summary(metrics={"passed_promote_floor": passed, **rows["basis"].value_counts().to_dict()})


STEPS: list[Step] = [as_links, asn_labels, asn_features, asn_predictions, asn_decision, asn_scores]
