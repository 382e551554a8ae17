"""Our metrics, draw by draw, against scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference

from voidly_assets.evaluation import metrics
from voidly_assets.evaluation.alerts import alert_scorecard
from voidly_assets.evaluation.metrics import Resample
from voidly_assets.models.thresholds import best_f1_threshold, choose_thresholds


def sample(seed, decimals):
    generator = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [pd.date_range("2024-01-01", periods=70), ["DE", "IR", "NA", "RU", "TR"]], names=["day", "country"]
    ).to_frame(index=False)
    p = generator.beta(1, 3, len(rows)).round(decimals)
    return rows, (generator.random(len(rows)) < p).astype(float), p


@pytest.mark.parametrize(("seed", "decimals"), [(0, 1), (1, 2), (2, 9)])
def test_every_draw_equals_scikit_learn_with_that_draws_weights(seed, decimals):
    rows, y, p = sample(seed, decimals)
    draws, alert = Resample.of(rows, draws=8, seed=seed), p >= 0.3
    ours = metrics.ranking_scores(y, p, draws) | metrics.alert_scores(y, alert, draws)
    ours |= {"brier": metrics.brier(y, p, draws), "within": metrics.within_country_auc(y, p, draws)}
    for draw in range(9):
        by_block = draws.by_block[draws.block, draw]
        weight = draws.by_country[draws.country, draw] * by_block
        each = [
            reference.roc_auc_score(y[own], p[own], sample_weight=by_block[own])
            for own in (draws.country == country for country in range(5))
        ]
        expected = {
            "auc": reference.roc_auc_score(y, p, sample_weight=weight),
            "pr_auc": reference.average_precision_score(y, p, sample_weight=weight),
            "brier": reference.brier_score_loss(y, p, sample_weight=weight),
            "f1": reference.f1_score(y, alert, sample_weight=weight),
            "precision": reference.precision_score(y, alert, sample_weight=weight),
            "recall": reference.recall_score(y, alert, sample_weight=weight),
            "within": np.average(each, weights=draws.by_country[:, draw]),
        }
        assert {name: values[draw] for name, values in ours.items()} == pytest.approx(expected)


def test_metrics_without_positives_are_undefined_not_zero():
    rows, y, p = sample(0, 2)
    draws = Resample.of(rows, draws=100)
    figures = metrics.ranking_scores(0 * y, p, draws) | metrics.alert_scores(0 * y, p > 0.5, draws)
    for name in ("auc", "pr_auc", "f1", "recall"):
        assert np.isnan(metrics.interval(figures[name], 0.9)).all()
    assert np.isnan(metrics.within_country_auc(0 * y, p, draws)).all()


def test_knowing_only_the_country_earns_pooled_auc_but_none_within_countries():
    rows, _, _ = sample(0, 2)
    p = rows["country"].map({"DE": 0.05, "IR": 0.8, "NA": 0.1, "RU": 0.7, "TR": 0.3}).to_numpy(float)
    y = (np.random.default_rng(0).random(len(p)) < p).astype(float)
    assert metrics.auc(y, p) > 0.8
    assert metrics.within_country_auc(y, p, Resample.of(rows))[0] == pytest.approx(0.5)


def test_the_threshold_has_the_best_f1_there_is():
    _, y, p = sample(3, 2)
    precision, recall, _ = reference.precision_recall_curve(y, p)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-12))
    assert reference.f1_score(y, p >= best_f1_threshold(y, p)) == pytest.approx(best)


def test_only_a_country_with_enough_positives_gets_its_own_threshold():
    past = pd.DataFrame(
        [("IR", 1, 0.2)] * 20 + [("IR", 0, 0.1)] * 20 + [("NA", 1, 0.9)] * 19 + [("NA", 0, 0.5)] * 200,
        columns=["country", "y", "p"],
    )
    assert choose_thresholds(past, "per_country", 0.1).of(pd.Series(["IR", "NA"])) == pytest.approx(
        [0.15, 0.7]
    )


def test_the_alert_scorecard_counts_events_not_rows():
    y = [0, 1, 1, 1, 0, 0, 1, 1, 1, 0]
    p = [1, 0, 1, 1, 0, 0, 0, 0, 0, 0]
    rows = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=10), "country": "NA", "y": y, "p": p})
    assert alert_scorecard(rows.assign(threshold=0.5), horizon=3) == pytest.approx(
        {"events": 2, "events_caught": 1, "median_lead_days": 2, "alerts": 3, "false_alarm_share": 1 / 3}
    )
    assert alert_scorecard(rows.assign(threshold=0.5, y=0), horizon=3)["events"] == 0


def test_concordance_ranks_longer_incidents_higher_and_is_undefined_if_none_has_ended():
    days, ended = np.array([1.0, 2, 3, 4]), np.array([True, True, False, True])
    assert metrics.concordance(days, ended, np.array([0.1, 0.5, 0.3, 0.9])) == pytest.approx(4 / 5)
    assert np.isnan(metrics.concordance(days, ended & False, days))


def test_the_skill_interval_agrees_with_bootstraps_of_countries_and_of_blocks():
    generator = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product(
        [pd.date_range("2024-01-01", periods=560), range(40)], names=["day", "country"]
    ).to_frame(index=False)
    p = generator.beta(1, 3, len(rows)) * generator.uniform(0.2, 1, 40)[rows["country"]]
    y, rate, draws = (
        (generator.random(len(p)) < p).astype(float),
        np.full(len(p), p.mean()),
        Resample.of(rows),
    )

    def skill(weight):
        own, theirs = (reference.brier_score_loss(y, q, sample_weight=weight) for q in (p, rate))
        return 1 - own / theirs

    variance = sum(
        np.var([skill(generator.multinomial(40, [1 / 40] * 40)[cluster]) for _ in range(150)])
        for cluster in (draws.country, draws.block)
    )
    value, lower, upper = metrics.skill_interval(y, p, rate, draws, 0.9)
    assert value == pytest.approx(skill(None))
    assert (value - lower, upper - value) == pytest.approx([1.645 * variance**0.5] * 2, rel=0.15)
