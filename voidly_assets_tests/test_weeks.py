"""The real schedule over three Thursdays, with evidence revised in between."""

import json
import os
import shutil
from datetime import UTC, datetime

import dagster as dg
import pytest

from voidly_assets.definitions.build import build_definitions
from voidly_assets.gate.ledger import Ledger
from voidly_assets.store import Store
from voidly_assets_tests.support import SMALL_WORLD, query, voidly

pytestmark = pytest.mark.xdist_group("weeks")
FEWER_MODELS = "[targets]\nplatforms = []\ndomains = []\n"
REVISION = "evidence/simulated_revision.csv"


def tick(data, day, schedule="weekly_benchmark_schedule", hour=4, minute=45):
    definitions = build_definitions(data)
    when = datetime(2025, 12, day, hour, minute, tzinfo=UTC)
    with dg.DagsterInstance.ephemeral() as instance:
        context = dg.build_schedule_context(instance, when, repository_def=definitions.get_repository_def())
        schedule = definitions.resolve_schedule_def(schedule)
        (request,) = schedule.evaluate_tick(context).run_requests
        job = definitions.resolve_job_def(schedule.job_name)
        assert job.execute_in_process(request.run_config, instance=instance, tags=request.tags).success


def revise(data, country, blocked):
    (data / "inbox" / "evidence").mkdir(exist_ok=True)
    (data / "inbox" / REVISION).write_text(
        f"source,country,day,test,measured,blocked\nooni,{country},2025-11-03,web_connectivity,1000,{blocked}\n"
    )


def records(data):
    return {path: path.read_bytes() for path in (data / "records").rglob("*.parquet")}


@pytest.fixture(scope="module")
def data(demo, tmp_path_factory):
    data = tmp_path_factory.mktemp("weeks")
    shutil.copytree(demo / "inbox", data / "inbox", ignore=shutil.ignore_patterns("caida"))
    (data / "voidly.toml").write_text(SMALL_WORLD + FEWER_MODELS)
    country = query(demo, "FROM watched_countries")["country"][0]
    for day, blocked in ((11, 100), (18, 500), (25, 900)):
        revise(data, country, blocked)
        tick(data, day)
    return data


@pytest.fixture
def first(data):
    return next(e for e in Ledger(Store(data, data)).entries() if e["challenger"] == "forecast_v2_momentum")


def test_each_week_is_kept_and_the_holdout_slides(data):
    weeks = query(data, "FROM benchmark_history WHERE model = 'honest_forecast' ORDER BY as_of")
    assert list(weeks["as_of"].astype(str)) == ["2025-12-10", "2025-12-17", "2025-12-24"]
    assert list(weeks["test_end"].astype(str)) == ["2025-12-03", "2025-12-10", "2025-12-17"]


def test_repeating_a_tick_adds_nothing(data):
    before = records(data)
    tick(data, 25)
    assert records(data) == before


def test_a_backfill_adds_its_week_and_leaves_today_alone(data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    champions, published = query(data, "FROM champions"), data / "published" / "baseline_benchmark.json"
    backfill = build_definitions(data).resolve_job_def("benchmark_backfill")
    assert backfill.execute_in_process(partition_key="2025-12-04").success
    assert query(data, "SELECT DISTINCT as_of FROM benchmark_history").shape == (4, 1)
    assert list(
        query(data, "SELECT DISTINCT promotes FROM decisions WHERE as_of = '2025-12-03'")["promotes"]
    ) == [False]
    assert query(data, "FROM champions").equals(champions)
    assert json.loads(published.read_text())["as_of"] == "2025-12-24"
    assert not (data / "scratch").exists()


def test_the_daily_refresh_forecasts_with_last_weeks_models(data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    tick(data, 27, "daily_refresh_schedule", minute=0)
    rows = query(data, "SELECT DISTINCT day::VARCHAR, trained_as_of::VARCHAR FROM latest_predictions")
    assert rows.to_numpy().tolist() == [["2025-12-26", "2025-12-24"]]
    tick(data, 27, "drift_monitor_schedule", hour=5, minute=0)
    tick(data, 27, "uncertainty_sidecar_schedule", hour=5, minute=15)
    sidecar = json.loads((data / "published" / "per_day_uncertainty_v1.json").read_text())
    assert sidecar["drift"] == {"status": "fresh", "day": "2025-12-26"}
    refused = voidly("run", "--data", data, "--select", "decision_spike_7day", check=False)
    assert "was built from an older" in refused.stderr


def test_the_first_decision_still_explains_and_the_next_names_what_changed(data, first):
    text = voidly("explain", "--data", data, first["decision_id"]).stdout
    for expected in ("as of 2025-12-10", "A_published", "published verdict", "raw_ooni", REVISION, "rolling"):
        assert expected in text
    pair = ("forecast_v1", "forecast_v2_momentum")
    last = [e for e in Ledger(Store(data, data)).entries() if e["challenger"] == "honest_forecast_similar"][
        -1
    ]
    assert f"raw files revised: `{REVISION}`" in voidly("explain", "--data", data, last["decision_id"]).stdout
    assert (
        f"incident_7day: {pair[0]} (by default)"
        in voidly("explain", "--data", data, "--on", "2025-12-09").stdout
    )


def test_the_first_decision_replays_exactly(data, first):
    assert voidly("replay", "--data", data, first["decision_id"]).stdout.splitlines() == [
        f"Decision {first['decision_id']} matches"
    ]


def test_a_tampered_raw_file_fails_the_replay_by_name(data, first, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    store = Store(data, data)
    files = Ledger(store).get(first["decision_id"])["raw_files"]
    kept = store.raw_file(next(file["sha256"] for file in files if file["path"] == REVISION))
    os.chmod(kept, 0o644)
    kept.write_text(kept.read_text().replace(",100\n", ",101\n"))
    done = voidly("replay", "--data", data, first["decision_id"], check=False)
    assert done.returncode == 1
    assert f"{REVISION}, kept as" in done.stdout
