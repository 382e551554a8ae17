import shutil
from datetime import date

import pandas as pd
import pytest

from benchmarks.gnn_worlds import COUNTRIES, LAST_DAY
from voidly_assets.files import read_json
from voidly_assets.gate.explain import explain
from voidly_assets.gate.ledger import Ledger
from voidly_assets.models.catalog import Catalog
from voidly_assets.pipeline import asn
from voidly_assets.pipeline.execution import execute_all
from voidly_assets.pipeline.graph import steps_of
from voidly_assets.publish.names import GNN as GNN_SIDECAR
from voidly_assets.simulate.networks import simulate_networks, write_networks
from voidly_assets.tables.asn import AS_LINKS, ASN_LABELS, ASN_PREDICTIONS, ASN_SCORES
from voidly_assets.tables.evidence import REJECTED_FILES
from voidly_assets_tests.support import REAL, needs_real, scratch_run

QUICK = {"epochs": 3, "draws": 200}


def materialize(run, last="asn_scores"):
    return execute_all(steps_of(Catalog(()), [last]), run)


def simulated_run(folder, nodes=60, **settings):
    write_networks(folder / "inbox", COUNTRIES, LAST_DAY, 0, nodes)
    return scratch_run(folder, {"asn": settings}, simulated=True, requested_as_of=LAST_DAY)


def sidecar(run):
    return read_json(run.store.published / GNN_SIDECAR)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    run = simulated_run(tmp_path_factory.mktemp("asn"), 600)
    materialize(run)
    return run


def test_the_demo_graph_has_the_published_size_and_a_heavy_tail():
    world = simulate_networks(COUNTRIES, LAST_DAY, 0, 7060)
    degree = pd.concat([world.links["a"], world.links["b"]]).value_counts()
    assert (len(degree), degree.sum(), world.evidence["country"].nunique()) == (7060, 841_000, 30)
    assert degree.max() > 30 * degree.median()


def test_the_sidecar_and_the_ledger_tell_the_same_decision(finished):
    document, ledger = sidecar(finished), Ledger(finished.store)
    entry = ledger.get(document["decision_id"])
    assert (entry["target"], entry["challenger"], entry["incumbent"]) == ("asn_censors", "asn_gnn", None)
    assert (document["simulated"], document["passed_promote_floor"], entry["verdict"]) == (
        True,
        True,
        "promote",
    )
    assert entry["rules"][0]["value"] == document["leave_one_country_out"]["auc"]
    assert "caida/20251201.as-rel2.txt.bz2" in explain(ledger, entry)
    as_out = document["leave_one_as_out"]
    assert as_out["folds"] == as_out["n"] == len(as_out["predictions"]) > 90


def test_labelled_networks_are_published_with_their_held_out_score(finished):
    scores = finished.store.read(ASN_SCORES).set_index("asn")
    tested = pd.DataFrame(sidecar(finished)["leave_one_country_out"]["predictions"]).set_index("asn")
    assert len(scores) == 600
    assert scores["score"].between(0, 1).all()
    assert scores.query("basis == 'held_out'")["score"].to_dict() == tested["p"].to_dict()
    assert scores["caveat"].str.startswith("Simulated.").all()


def test_the_same_files_give_the_same_tables_and_decision(tmp_path):
    def outcome(folder):
        run = simulated_run(folder, **QUICK)
        materialize(run)
        return [run.store.path(table).read_bytes() for table in (ASN_PREDICTIONS, ASN_SCORES)], sidecar(run)

    assert outcome(tmp_path / "one") == outcome(tmp_path / "two")


def test_the_gnn_is_refitted_only_if_its_graph_or_labels_change_and_then_as_from_scratch(
    tmp_path, monkeypatch
):
    def results(run):
        materialize(run)
        return [run.store.path(table).read_bytes() for table in (ASN_PREDICTIONS, ASN_SCORES)]

    run = simulated_run(tmp_path / "reusing", **QUICK)
    before = results(run)
    shutil.rmtree(run.store.work / "lineage")
    with monkeypatch.context() as untrainable:
        untrainable.delattr("voidly_assets.asn.sage._train")
        assert results(run) == before
    (path,) = (run.inbox / "evidence").iterdir()
    pd.read_csv(path).assign(blocked=lambda rows: rows["measured"] - rows["blocked"]).to_csv(
        path, index=False
    )
    scratch = simulated_run(tmp_path / "scratch", **QUICK)
    shutil.copy(path, scratch.inbox / "evidence")
    assert before != results(run) == results(scratch)


def test_evidence_of_blocks_alone_is_insufficient(tmp_path):
    run = simulated_run(tmp_path)
    (path,) = (run.inbox / "evidence").iterdir()
    pd.read_csv(path).assign(blocked=lambda rows: rows["measured"]).to_csv(path, index=False)
    assert "too few labels" in materialize(run)["asn_scores"].skipped
    assert (sidecar(run)["verdict"], sidecar(run)["passed_promote_floor"]) == ("insufficient_evidence", False)


def test_an_unreadable_graph_is_reported_and_leaves_no_earlier_result(finished, tmp_path):
    shutil.copytree(finished.store.data, tmp_path, dirs_exist_ok=True)
    run = scratch_run(tmp_path, simulated=True, requested_as_of=LAST_DAY)
    (run.inbox / "caida/20251201.as-rel2.txt.bz2").write_text("1|2|0\n1|")
    summaries = materialize(run)
    assert not summaries["as_links"].findings[asn.READABLE.name].passed
    assert run.store.read(REJECTED_FILES, asn.PART)["line"].tolist() == [2]
    assert (sidecar(run)["skipped"], sidecar(run)["passed_promote_floor"]) == (asn.NO_GRAPH, False)
    assert run.store.read(ASN_SCORES).empty


def test_without_asn_evidence_every_step_is_skipped_with_the_reason(tmp_path):
    run = scratch_run(tmp_path, requested_as_of=LAST_DAY)
    (run.inbox / "evidence").mkdir(parents=True)
    (run.inbox / "evidence/a.csv").write_text(
        f"source,country,day,measured,blocked\nooni,IR,{LAST_DAY},90,1\n"
    )
    summaries = materialize(run)
    assert {summaries[step.name].skipped for step in asn.STEPS[1:]} == {"no evidence names a network (ASN)"}
    assert sidecar(run)["leave_one_country_out"] == {
        "auc": None,
        "n": 0,
        "p_permutation": None,
        "p_country": None,
    }
    assert not Ledger(run.store).entries()


@needs_real
@pytest.mark.slow
def test_the_real_graph_and_evidence(tmp_path):
    def real_run(**settings):
        return scratch_run(tmp_path, {"asn": QUICK | settings}, requested_as_of=date(2022, 12, 30))

    for folder in ("caida", "evidence"):
        shutil.copytree(REAL / "inbox" / folder, tmp_path / "inbox" / folder)
    run = real_run()
    materialize(run)
    document = sidecar(run)
    assert len(run.store.read(AS_LINKS)) == 728_153
    assert [document["labels"][key] for key in ("source", "censors", "clean")] == ["disguiser", 7, 35]
    assert document["verdict"] == "insufficient_evidence"
    assert any("days after the as-of day" in caveat for caveat in document["caveats"])
    assert run.store.read(ASN_SCORES)["caveat"].str.contains("do not quote.*no claim about who censors").all()
    asn.asn_labels.run(real_run(min_measurements=3))
    assert run.store.read(ASN_LABELS)["y"].value_counts().to_dict() == {0: 322, 1: 33}
