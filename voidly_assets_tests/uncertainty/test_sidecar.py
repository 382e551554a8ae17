import numpy as np
import pandas as pd
import pytest

from voidly_assets.tables.uncertainty import UNCERTAINTY
from voidly_assets_tests.support import query, scratch_run
from voidly_assets_tests.uncertainty.worlds import (
    COUNTRIES,
    MODELS,
    STEPS,
    TODAY,
    day,
    forecasts,
    logged,
    refresh,
    sidecar,
    uncertainty,
)

WITHOUT_IRAN = [country for country in COUNTRIES if country != "IR"]


def schema_problems(run):
    return [problem for step in STEPS[1:] for t in step.tables for problem in run.store.problems(t, ["all"])]


def test_each_component_comes_from_the_log(run):
    summary = refresh(run)
    document, rows = sidecar(run), logged(run).query("country == 'NA'")
    today = rows[rows["day"] == day(TODAY)].set_index("model")
    namibia = document["countries"]["NA"]
    assert namibia["models"]["forecast_30d"]["components"] == pytest.approx(
        {
            "conformal_interval_width": today["half_width"]["forecast_30d"],
            "data_age_factor": 0,
            "calibration_drift_factor": abs(namibia["drift_pp"]) / 100,
            "sample_size_factor": 1 / (1 + np.sqrt(81)),
            "cross_model_disagreement": 2
            * today["p"][["forecast_v1", "forecast_7d", "classifier_v3_3"]].std(ddof=0),
        }
    )
    proxy = namibia["models"]["classifier_v3_3"]["components"]["conformal_interval_width"]
    assert proxy == pytest.approx(0.5 - abs(today["p"]["classifier_v3_3"] - 0.3))
    means = run.store.read(UNCERTAINTY).groupby(["day", "country"])["score"].mean()[day(TODAY)]
    leaderboard = {entry["country"]: entry["mean_score"] for entry in document["most_uncertain"]}
    assert list(leaderboard) == list(means.sort_values(ascending=False).index)
    assert leaderboard == pytest.approx(means.to_dict())
    assert all(finding.passed for finding in summary.findings.values())
    assert schema_problems(run) == []


def test_a_days_scores_stay_the_same_as_history(run):
    refresh(run)
    before = run.store.read(UNCERTAINTY)
    refresh(run, TODAY + 15)
    pd.testing.assert_frame_equal(run.store.read(UNCERTAINTY)[: len(before)], before)


def test_a_week_without_evidence_raises_the_score_and_is_named(run):
    refresh(run)
    before = sidecar(run)["countries"]
    check = refresh(run, silent=["IR"]).findings["evidence_age"]
    after = sidecar(run)["countries"]
    assert after["IR"]["mean_score"] - before["IR"]["mean_score"] == pytest.approx(0.2 * 0.632, abs=1e-3)
    assert after["IR"]["explanation"].startswith("No usable evidence for 7 days.")
    assert after["DE"]["mean_score"] == before["DE"]["mean_score"]
    assert (check.passed, check.detail) == (False, "stale in IR")


def test_a_country_that_stops_being_watched_is_still_scored(run):
    refresh(run)
    refresh(run, TODAY + 7, watched=WITHOUT_IRAN, silent=["IR"])
    iran = sidecar(run)["countries"]["IR"]
    assert (iran["rank"], iran["watched"], iran["models"]["forecast_v1"]["p"]) == (1, False, None)
    assert "no forecast from forecast_v1" in iran["explanation"]
    chosen = scratch_run(run.store.data, {"watch": {"countries": WITHOUT_IRAN}})
    refresh(chosen, TODAY + 7, watched=WITHOUT_IRAN)
    assert "IR" not in sidecar(chosen)["countries"]


def test_evidence_ages_when_all_of_it_stops(run):
    assert not refresh(run, late=5).findings["drift_is_fresh"].passed
    assert {entry["evidence_age_days"] for entry in sidecar(run)["countries"].values()} == {5}


@pytest.mark.parametrize("status", ["stale", "missing"])
def test_a_drift_result_that_is_not_todays_is_named_and_not_used(run, status):
    if status == "stale":
        refresh(run, TODAY - 1)
    assert not refresh(run, steps=[forecasts, uncertainty]).findings["drift_is_fresh"].passed
    document = sidecar(run)
    iran = document["countries"]["IR"]
    assert document["drift"]["status"] == iran["drift_status"] == status
    assert (iran["missing"], iran["drift_pp"]) == (["calibration_drift_factor"], None)
    assert "drift" in iran["explanation"]
    refresh(run)
    assert sidecar(run)["countries"]["IR"]["mean_score"] < iran["mean_score"]


def test_a_skipped_model_is_named(run):
    refresh(run, models=set(MODELS) - {"classifier_v3_3"})
    iran = sidecar(run)["countries"]["IR"]
    assert iran["models"]["forecast_v1"]["missing"] == ["cross_model_disagreement"]
    assert "no forecast from classifier_v3_3" in iran["explanation"]


def test_with_every_model_skipped_nothing_is_trusted(run):
    refresh(run, models=())
    assert [entry["mean_score"] for entry in sidecar(run)["most_uncertain"]] == pytest.approx([0.8] * 6)
    assert schema_problems(run) == []


def test_with_no_country_the_sidecar_says_so(run):
    assert refresh(run, watched=()).skipped == sidecar(run)["skipped"] == "no country is watched"
    assert sidecar(run)["countries"] == {}
    assert schema_problems(run) == []


def test_the_demo_scores_five_models_in_every_watched_country(demo):
    rows = query(demo, "FROM uncertainty JOIN as_of ON day = as_of WHERE missing = ''")
    assert len(rows) == 5 * len(query(demo, "FROM watched_countries")) > 0
