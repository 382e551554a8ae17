"""Failed and killed runs, through the command and through Dagster's sensors."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from click.testing import CliRunner

from voidly_assets.cli import main
from voidly_assets.definitions.alerts import alert_sensors
from voidly_assets.definitions.automation import folder_config
from voidly_assets.definitions.history import folder_tag
from voidly_assets.definitions.launch import selected_job
from voidly_assets.folder import writing
from voidly_assets.pipeline.monitoring import report_failure
from voidly_assets.pipeline.runs import Request
from voidly_assets_tests.records.desk import START, Desk

FAILED = "[Simulated] A run failed"


def command(desk, *options):
    return CliRunner().invoke(main, ["run", "--data", str(desk.data), "--select", "*evidence", *options])


@pytest.fixture
def desk(tmp_path):
    desk = Desk.new(tmp_path)
    desk.run(upto="evidence")
    return desk


def lose_the_evidence(desk):
    (export,) = desk.data.glob("inbox/evidence/*")
    export.write_text("nothing like a table")


def tell_the_sensor(desk, instance, run_id):
    (failure,) = instance.all_logs(run_id, dg.DagsterEventType.RUN_FAILURE)
    run = instance.get_run_by_id(run_id)
    with dg.build_run_status_sensor_context("failed_runs", failure.dagster_event, instance, run) as context:
        alert_sensors(desk.data).resolve_sensor_def("failed_runs")(context.for_run_failure())


def tick(sensor, instance):
    with dg.build_sensor_context(instance) as context:
        sensor(context)


def test_a_failed_command_is_sent_once_with_a_cause_that_the_feed_leaves_out(desk, hook):
    lose_the_evidence(desk)
    assert [command(desk).exit_code for _ in range(2)] == [1, 1]
    (message,) = hook.messages
    feed = (desk.data / "published" / "feed.xml").read_text()
    assert message["title"] == FAILED and "no ooni measurements" in message["message"]
    assert FAILED in feed and str(desk.data) not in feed


@pytest.mark.parametrize(
    "options", [("--set", "gate.interval=0.8"), ("--as-of", "2022-06-01"), ("--select", "x")]
)
def test_a_failed_trial_or_a_mistyped_command_alerts_nobody(desk, hook, options):
    lose_the_evidence(desk)
    assert command(desk, *options).exit_code == 1
    assert not hook.messages


def test_broken_settings_are_told_to_the_environments_address(desk, hook):
    (desk.data / "voidly.toml").write_text("[alerts")
    assert command(desk).exit_code == 1
    assert hook.titles == [FAILED]


def test_a_failure_that_cannot_be_recorded_is_still_sent_without_any_address(desk, hook):
    (desk.data / "records" / "alerts").write_text("not a folder")
    report_failure(desk.data, Request(), "A run", datetime.now(UTC), f"{hook.url} is at fault")
    (message,) = hook.messages
    assert "is at fault" in message["message"] and hook.secret not in message["message"]


@pytest.mark.parametrize(("as_of", "titles"), [(None, [FAILED]), (START - timedelta(days=9), [])])
def test_the_sensor_tells_once_of_an_official_run_that_failed(desk, hook, as_of, titles):
    lose_the_evidence(desk)
    instance, job = dg.DagsterInstance.ephemeral(), selected_job(str(desk.data), "*evidence")
    result = job.execute_in_process(folder_config(desk.data, as_of=as_of), instance, raise_on_error=False)
    for _ in range(2):
        tell_the_sensor(desk, instance, result.run_id)
    assert hook.titles == titles


@pytest.mark.parametrize(("tags", "titles"), [({}, [FAILED]), ({"dagster/backfill": "one"}, [])])
def test_the_sensor_tells_of_a_crash_unless_it_was_a_backfills(desk, hook, tags, titles):
    instance = dg.DagsterInstance.ephemeral()
    run = instance.add_run(dg.DagsterRun("daily_refresh", tags=tags))
    instance.report_run_failed(run, "The process was terminated by signal 9.")
    tell_the_sensor(desk, instance, run.run_id)
    assert hook.titles == titles


def test_a_killed_command_is_noticed_once_the_folder_is_free(desk, hook):
    instance = dg.DagsterInstance.ephemeral()
    started = {"status": dg.DagsterRunStatus.STARTED, "tags": folder_tag(desk.data)}
    runs = [instance.add_run(dg.DagsterRun(job, **started)) for job in ("voidly_run", "daily_refresh")]
    sensor = alert_sensors(desk.data).resolve_sensor_def("overdue_alerts")
    with writing(desk.data):
        tick(sensor, instance)
    assert not hook.messages
    for _ in range(2):
        tick(sensor, instance)
    (message,) = hook.messages
    assert "was killed" in message["message"]
    assert [instance.get_run_by_id(run.run_id).is_failure for run in runs] == [True, False]
