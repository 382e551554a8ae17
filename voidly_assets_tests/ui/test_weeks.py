"""The real schedule over two Thursdays, with evidence revised in between, and then a backfill."""

import json
import shutil
from datetime import timedelta

import dagster as dg
import pytest

from voidly_assets_tests.records.desk import START, Desk, command
from voidly_assets_tests.ui.deployment import Deployment, failure

pytestmark = [pytest.mark.xdist_group("weeks"), pytest.mark.slow]


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("weeks"))
    desk.set(targets={"platforms": [], "domains": []})
    with Deployment.on(desk.data) as ui:
        ui.tick("weekly_benchmark", "2022-10-06T04:45")
        desk.deliver(START - timedelta(30), START + timedelta(9), more_blocked=5)
        ui.tick("weekly_benchmark", "2022-10-13T04:45")
    return desk


@pytest.fixture
def desk(weeks, tmp_path):
    return Desk(shutil.copytree(weeks.data, tmp_path / "data"))


@pytest.fixture
def ui(desk):
    with Deployment.on(desk.data) as deployment:
        yield deployment


def published(desk, name):
    return json.loads((desk.data / "published" / f"{name}.json").read_text())


def test_each_week_is_kept_and_published_though_no_refresh_came_first(desk, ui):
    weeks = desk.query("FROM benchmark_history WHERE model = 'honest_forecast' ORDER BY as_of")
    assert list(weeks["as_of"].astype(str)) == ["2022-10-05", "2022-10-12"]
    assert list(weeks["test_end"].astype(str)) == ["2022-09-28", "2022-10-05"]
    assert (
        published(desk, "baseline_benchmark")["as_of"]
        == published(desk, "forecasts")["as_of"]
        == "2022-10-12"
    )
    assert ui.instance.get_materialized_partitions(dg.AssetKey("benchmark_week")) == {
        "2022-10-06",
        "2022-10-13",
    }


def test_repeating_a_tick_or_backfilling_a_recorded_week_adds_nothing(desk, ui):
    with desk.unchanged("records"):
        ui.tick("weekly_benchmark", "2022-10-13T04:45")
        assert ui.launch("benchmark_backfill", partition="2022-10-06").success
    assert "keen" in ui.latest("benchmark_week")["decisions"]


def test_a_backfill_plots_its_week_with_its_decisions_and_leaves_today_alone(desk, ui):
    with desk.unchanged(
        "records/decisions", "records/champion_changes", "records/forecasts", "tables", "models"
    ):
        assert ui.launch("benchmark_backfill", partition="2022-09-29").success
    week = ui.latest("benchmark_week")
    assert week["as_of"] == "2022-09-28" and "| promote" in week["decisions"]
    assert week["brier_skill/keen"] > 0.5 and "f1_lift_pp/keen" in week
    assert len(desk.query("SELECT DISTINCT as_of FROM benchmark_history")) == 3
    assert published(desk, "baseline_benchmark")["as_of"] == "2022-10-12"


@pytest.mark.parametrize("thursday", ["2021-06-03", "2024-06-06"])
def test_a_week_outside_the_evidence_says_so(desk, ui, thursday):
    with desk.unchanged():
        assert "evidence" in failure(ui.launch("benchmark_backfill", partition=thursday))


def test_the_daily_refresh_forecasts_with_last_weeks_models(desk, ui):
    ui.tick("daily_refresh", "2022-10-15T04:00")
    rows = desk.query("SELECT DISTINCT day::VARCHAR, trained_as_of::VARCHAR FROM latest_predictions")
    assert rows.to_numpy().tolist() == [["2022-10-14", "2022-10-12"]]
    assert published(desk, "per_day_uncertainty_v1")["drift"] == {"status": "fresh", "day": "2022-10-14"}
    assert ui.launch("drift_monitor").success and ui.launch("uncertainty_sidecar").success
    assert "was built from an older" in failure(ui.launch(assets=["decision_spike_7day"]))


def test_the_first_decision_replays_and_the_next_names_what_changed(weeks):
    first, last = (
        entry["decision_id"] for entry in weeks.ledger.entries() if entry["challenger"] == "spike_v2"
    )
    assert "raw files added: `evidence/simulated_2022-09-05" in command(weeks, "explain", last)[1]
    assert (
        "spike_7day: baseline_spike_7day (by default)" in command(weeks, "explain", "--on", "2022-10-04")[1]
    )
    assert command(weeks, "replay", first)[1].splitlines()[-1] == f"Decision {first} matches"
