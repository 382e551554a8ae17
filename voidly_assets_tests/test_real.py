"""The published recipe on OONI's 2022, where that data is at hand."""

import shutil

import pytest

from voidly_assets_tests.support import REAL, needs_real, query, voidly

pytestmark = [needs_real, pytest.mark.slow]


def test_the_spike_recipe_and_its_baselines_land_where_an_independent_build_did(tmp_path):
    inbox = ("--inbox", REAL / "inbox", "--as-of", "2022-12-30")
    done = voidly(
        "run", *inbox, "--data", tmp_path, "--select", "*decision_spike_7day,*decision_incident_7day"
    )
    assert "ooni_agg_wc_2022_UG.csv, line 4531" in done.stdout
    assert "forecast_v2_momentum against baseline_incident_7day: verdict" in done.stdout
    assert "Champion of spike_7day: spike_v2" in done.stdout
    scores = query(
        tmp_path, "FROM scores WHERE target = 'spike_7day' AND protocol = 'rolling' AND cut = 'all'"
    )
    figures = scores.pivot(index="model", columns="metric", values="value")
    assert (set(figures["n"]), set(figures["positives"])) == ({10_040}, {914})
    expected = {
        "honest_forecast": 0.774,
        "predict_yesterday": 0.935,
        "persistence": 0.598,
        "country_base_rate": 0.765,
    }
    assert figures.loc[list(expected), "auc"].to_dict() == pytest.approx(expected, abs=0.015)


def test_no_fold_alerts_on_every_row_and_a_few_rows_give_no_certainty(tmp_path):
    inbox = ("--inbox", REAL / "inbox", "--as-of", "2022-09-25")
    voidly("run", *inbox, "--data", tmp_path, "--select", "*forecast_v2_momentum")
    folds = query(
        tmp_path,
        """SELECT bool_and(p >= threshold) AS always, max(p) AS surest FROM predictions
        WHERE model LIKE 'forecast_v%' AND protocol != 'shuffled' GROUP BY model, protocol, fold""",
    )
    assert len(folds) > 4 and not folds["always"].any() and folds["surest"].max() < 0.999


def test_the_per_platform_models_run_on_a_workbook_of_messenger_tests(tmp_path):
    (tmp_path / "inbox" / "ooni").mkdir(parents=True)
    shutil.copy(REAL / "samples" / "ooni" / "messengers_2023-2024.xlsx", tmp_path / "inbox" / "ooni")
    voidly("run", "--data", tmp_path, "--select", "*baseline_benchmark")
    rows = query(tmp_path, "FROM benchmark_history")
    assert list(zip(rows["family"], rows["n"], strict=True)) == [("per_platform", 9 * 60)] * 5
