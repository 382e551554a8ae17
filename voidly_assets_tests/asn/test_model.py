from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from benchmarks.gnn import pyg_loop
from benchmarks.gnn_worlds import COUNTRIES, LAST_DAY, simulated_graph
from voidly_assets.asn import sage
from voidly_assets.asn.features import node_features
from voidly_assets.asn.floor import is_density_label, judge
from voidly_assets.asn.graph import AS_OUT, COUNTRY_OUT, build_graph
from voidly_assets.asn.predictions import out_of_fold
from voidly_assets.asn.reeval import GRAPH_FREE, evaluate
from voidly_assets.asn.significance import country_test, permutation_test
from voidly_assets.gate.rules import verdict
from voidly_assets.settings import Settings
from voidly_assets.settings.asn import AsnSettings
from voidly_assets.simulate.networks import simulate_networks

SETTINGS = Settings()


@pytest.fixture(scope="module")
def graph():
    return simulated_graph(0, 600)


@pytest.fixture(scope="module")
def predictions(graph):
    return out_of_fold(graph, SETTINGS.asn, [COUNTRY_OUT])


def test_side_by_side_folds_score_as_plain_sageconv_does(graph, monkeypatch):
    monkeypatch.setattr(sage, "ACTIVATIONS_PER_BATCH", 20_000)  # Two folds a batch.
    connected = np.ones(len(graph.nodes))
    connected[graph.labelled["node"][0]] = 0
    adjacency = (graph.adjacency * connected * connected[:, None]).tocsr()
    adjacency.eliminate_zeros()
    graph, settings = replace(graph, adjacency=adjacency), AsnSettings(dropout=0)
    folds = np.r_[graph.folds(COUNTRY_OUT)[1][:2], graph.folds(AS_OUT)[1][:1]]
    plain = [pyg_loop(graph, fold, settings)[graph.labelled["node"]] for fold in folds]
    np.testing.assert_allclose(sage.fit_folds(graph, folds, settings), plain, atol=1e-4)
    everyone = pyg_loop(graph, np.ones(len(graph.labelled), bool), settings)
    np.testing.assert_allclose(sage.score_every_network(graph, settings), everyone, atol=1e-4)


def test_scores_follow_the_seed_and_dropout_but_leave_torch_alone(graph):
    def scores(**settings):
        return sage.fit_folds(graph, graph.folds(COUNTRY_OUT)[1][:2], AsnSettings(epochs=5, **settings))

    state = torch.get_rng_state()
    assert np.array_equal(scores(), scores())
    assert not np.allclose(scores(), scores(seed=1))
    assert not np.allclose(scores(), scores(dropout=0))
    assert torch.equal(state, torch.get_rng_state())


def test_no_model_learns_from_the_labels_held_out(graph, predictions):
    held = graph.labelled["country"] == graph.labelled["country"].mode()[0]
    y = graph.labelled["y"].mask(held, 1 - graph.labelled["y"])
    flipped = out_of_fold(replace(graph, labelled=graph.labelled.assign(y=y)), SETTINGS.asn, [COUNTRY_OUT])
    # The neighbours' mean falls back on the overall base rate, which is one number for every network.
    moved = (flipped["p"] != predictions["p"])[predictions["model"] != "neighbour_mean"]
    inside = predictions["asn"].isin(graph.labelled.loc[held, "asn"])
    assert not (moved & inside).any()
    assert (moved & ~inside).any()


def test_a_planted_topology_effect_passes_the_floor_and_beats_the_graph_free_rivals(predictions):
    others = [out_of_fold(simulated_graph(seed, 600), SETTINGS.asn, [COUNTRY_OUT]) for seed in (1, 2)]
    worlds = [evaluate(rows, COUNTRY_OUT, SETTINGS) for rows in (predictions, *others)]
    for figures in worlds:
        outcomes = judge(figures, SETTINGS.asn)
        assert verdict(outcomes, "strict") == verdict(outcomes, "published") == "promote"
        assert all(figures["rivals"][name]["gnn_lift"] > 0.1 for name in GRAPH_FREE)
    # With 30 countries the intervals are wide, so a real gain is not shown clearly in every world.
    assert sum(figures["graph_adds"] for figures in worlds) >= 2


def test_a_leader_over_backward_rivals_adds_nothing_unless_it_beats_chance(predictions):
    rows = predictions.assign(p=np.where(predictions["model"] == "asn_gnn", 0.5, 1 - predictions["y"]))
    figures = evaluate(rows, COUNTRY_OUT, SETTINGS)
    assert figures["rivals"]["logistic"]["gnn_lift_interval"][0] > 0
    assert not figures["graph_adds"]


def test_figures_agree_with_scikit_learn_and_with_theory(predictions):
    figures, rows = evaluate(predictions, COUNTRY_OUT, SETTINGS), predictions.query("model == 'asn_gnn'")
    assert figures["auc"] == pytest.approx(roc_auc_score(rows["y"], rows["p"]))
    assert figures["confusion"]["fn"] == len(rows.query("y == 1 and p < 0.5"))
    assert figures["confusion"]["fp"] == len(rows.query("y == 0 and p >= 0.5"))
    n, positives, null = figures["n"], figures["positives"], figures["null_permutation"]
    spread = np.sqrt((n + 1) / (12 * positives * (n - positives)))
    assert (null["mean"], null["p95"]) == pytest.approx((0.5, 0.5 + 1.645 * spread), abs=0.006)
    assert null["histogram"]["counts"].sum() == 5000


def test_too_few_labels_give_no_verdict_however_good_the_score(predictions):
    outcomes = judge(evaluate(predictions, COUNTRY_OUT, SETTINGS), AsnSettings(min_per_class=60))
    assert verdict(outcomes, "strict") == verdict(outcomes, "published") == "insufficient_evidence"


def test_two_lucky_countries_fool_only_the_row_wise_test():
    rows = pd.DataFrame({"country": ["IR", "DE"] * 40, "y": [1, 0] * 40, "p": [0.9, 0.1] * 40})
    assert permutation_test(rows, SETTINGS.asn)["p"] == 1 / 5001
    assert country_test(rows, SETTINGS.asn)["p"] == pytest.approx(0.25, abs=0.02)


def test_constant_scores_are_never_significant():
    rows = pd.DataFrame({"country": COUNTRIES, "y": [1, 0, 0] * 10, "p": 0.3})
    assert permutation_test(rows, SETTINGS.asn)["p"] == country_test(rows, SETTINGS.asn)["p"] == 1


def test_the_old_density_label_is_flagged_and_not_promoted():
    """Every row is a block, so 'a day next week with 5 measurements, half blocked' only counts rows."""
    world, generator = simulate_networks(COUNTRIES, LAST_DAY, 0, 400), np.random.default_rng(0)
    asns = world.evidence["asn"].unique()
    counts = generator.poisson(generator.lognormal(0.7, 1.2, (len(asns), 1)), (len(asns), 67))
    rows = pd.DataFrame(
        counts, pd.Index(asns, name="asn"), pd.date_range(end=LAST_DAY, periods=67, name="day")
    )
    rows = rows.stack().reset_index(name="measured").query("measured > 0")
    rows = rows.assign(blocked=rows["measured"], domain=None, country=rows["asn"].map(world.seats))
    future = rows["day"] > pd.Timestamp(LAST_DAY) - pd.Timedelta(days=7)
    shutdown = future & (rows["measured"] >= 5) & (rows["blocked"] / rows["measured"] >= 0.5)
    labels = rows.assign(y=shutdown).groupby(["asn", "country"], as_index=False)["y"].any()
    features = node_features(rows[~future], world.links, labels, {})

    graph = build_graph(features, world.links, labels)
    figures = evaluate(out_of_fold(graph, SETTINGS.asn, [COUNTRY_OUT]), COUNTRY_OUT, SETTINGS)
    outcomes = judge(figures, SETTINGS.asn)
    assert is_density_label(figures, SETTINGS.asn)
    assert [outcome.rule.id for outcome in outcomes if not outcome.passed] == ["E"]
    assert verdict(outcomes, "strict") == "reject"
