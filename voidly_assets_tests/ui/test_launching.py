"""First runs, trials and the inbox sensor, as the UI and its daemon launch them."""

import os

import dagster as dg
import pytest

from voidly_assets.definitions import history
from voidly_assets.folder import open_folder
from voidly_assets_tests.records.desk import Desk
from voidly_assets_tests.support import SMALL_WORLD
from voidly_assets_tests.ui.deployment import failure, materialized


def test_an_empty_folder_gives_a_green_run_that_says_how_to_start(empty):
    result = empty.launch()
    assert result.success and materialized(result) == set()
    (observed,) = result.get_asset_observation_events()
    advice = observed.event_specific_data.asset_observation.metadata["how_to_start"].value
    assert "start_demo" in advice and "start_live" in advice and (empty.data / "inbox" / "ooni").is_dir()
    assert not list(empty.data.glob("inbox/*/*")) and not (empty.data / "fetched").exists()


def test_the_demo_starts_from_the_launchpad(empty):
    (empty.data / "voidly.toml").write_text(SMALL_WORLD.replace("countries = 12", "countries = 4"))
    job = empty.definitions.resolve_job_def("start_demo")
    assert job.run_config["resources"]["folder"]["config"]["source"] == "demo"
    assert empty.launch(assets=["data_folder", "fetch_ooni", "raw_ooni"], source="demo").success
    assert open_folder(empty.data).simulated and empty.latest("raw_ooni")["files"] > 0


def test_one_daily_and_one_weekly_schedule_run_through_to_the_report(empty):
    schedules = {s.job_name: (s.cron_schedule, s.default_status.value) for s in empty.definitions.schedules}
    assert schedules == {
        "daily_refresh": ("0 4 * * *", "RUNNING"),
        "weekly_benchmark": ("45 4 * * 4", "RUNNING"),
        "fetch_live": ("30 * * * *", "RUNNING"),
    }
    for job in ("daily_refresh", "weekly_benchmark"):
        assert {"raw_ooni", "report"} <= set(empty.definitions.resolve_job_def(job).graph.node_names())
    assert [empty.tick(name, "2025-01-02T04:45") for name in schedules] == [[], [], []]


def test_a_setting_is_tried_from_the_launchpad_and_the_catalog_stays_as_it_was(ui):
    with Desk(ui.data).unchanged():
        result = ui.launch(assets=["blocking_levels"], settings={"evidence": {"min_measurements": 400}})
    assert result.success and materialized(result) == {"trial"}
    shown = ui.latest("trial")
    assert "evidence.min_measurements" in shown["settings_tried"] and "blocking_levels/most_blocked" in shown
    assert ui.stale() == set()


def test_an_earlier_day_leaves_todays_assets_alone(ui):
    with Desk(ui.data).unchanged():
        result = ui.launch(assets=["evidence", "country_day"], latest_as_of="2025-06-30")
    assert materialized(result) == {"trial"} and ui.latest("trial")["as_of"] == "2025-06-30"
    assert ui.stale() == set()


@pytest.mark.parametrize(
    ("as_of", "message"), [("30/06/2025", "write it as YYYY-MM-DD"), ("2999-01-01", "is not over yet")]
)
def test_a_mistaken_day_fails_in_plain_words(empty, as_of, message):
    assert message in failure(empty.launch(as_of=as_of))


def test_the_checks_of_a_skipped_asset_do_not_pass(ui):
    result = ui.launch(assets=["per_region_oceania"])
    assert "skipped" in ui.latest("per_region_oceania")
    assert "trained" not in {check.check_name for check in result.get_asset_check_evaluations()}


def test_the_sensor_asks_once_for_each_change_of_the_inbox_after_it_settles(ui):
    cursor = None

    def ticks():
        nonlocal cursor
        asked = []
        for _ in range(3):
            cursor = (result := ui.sense("new_inbox_files", cursor)).cursor
            asked.append([request.job_name for request in result.run_requests])
        return asked

    def read():
        assert ui.launch(assets=["raw_elections", "raw_ooni", "raw_evidence"]).success

    once = [[], ["daily_refresh"], []]
    assert ticks() == [[], [], []]
    new = ui.data / "inbox" / "elections" / "more.csv"
    for change in (
        lambda: new.write_text("country,date\nNA,2026-11-27\n"),
        lambda: os.utime(new, (0, 0)),
        new.unlink,
    ):
        change()
        assert ticks() == once
        read()
        assert ticks() == [[], [], []]
    (ui.data / "inbox" / "stray.csv").write_text("country,date\n")
    assert ticks() == once
    read()
    assert "stray.csv" in ui.sense("new_inbox_files", cursor).skip_message


def test_backfills_wait_their_turn_behind_the_scheduled_runs(ui):
    limits = ui.instance.get_concurrency_config().run_queue_config.tag_concurrency_limits
    assert {limit["key"]: limit["limit"] for limit in limits}["dagster/backfill"] == 1
    assert int(ui.definitions.resolve_job_def("daily_refresh").run_tags["dagster/priority"]) > 0
    assert ui.instance.get_materialized_partitions(dg.AssetKey("benchmark_week")) == {"2026-01-01"}


def test_old_runs_are_pruned_but_not_those_that_are_needed_nor_other_folders(ui, monkeypatch):
    monkeypatch.setitem(history.KEPT_RUNS, "voidly_run", 1)
    (needed,) = ui.instance.get_run_ids(dg.RunsFilter(tags=history.DECIDED))

    def run_of(data, **tags):
        tags |= history.folder_tag(data)
        run = dg.DagsterRun("voidly_run", tags=tags, status=dg.DagsterRunStatus.SUCCESS)
        ui.instance.report_engine_event("Done.", ui.instance.add_run(run))
        return run.run_id

    ui.instance.add_run_tags(needed, history.folder_tag(ui.data))
    foreign, old, decided = run_of(ui.data / "other"), run_of(ui.data), run_of(ui.data, **history.DECIDED)
    newest = run_of(ui.data)
    assert list(ui.data.glob(f"dagster_home/**/{old}*"))
    latest = ui.launch(assets=["data_folder"]).run_id
    assert set(ui.instance.get_run_ids()) == {needed, foreign, decided, newest, latest}
    assert not list(ui.data.glob(f"dagster_home/**/{old}*"))
    assert ui.instance.all_logs(needed) and not ui.instance.all_logs(decided)


def test_a_pruned_run_takes_its_check_results_along_but_not_its_week(ui):
    (run_id,) = ui.instance.get_run_ids()
    check = dg.AssetCheckKey(dg.AssetKey("labels"), "schema")
    assert ui.instance.get_latest_asset_check_evaluation_record(check)
    history._delete_events(ui.instance, run_id)
    assert not ui.instance.get_latest_asset_check_evaluation_record(check)
    assert ui.instance.get_materialized_partitions(dg.AssetKey("benchmark_week")) == {"2026-01-01"}
