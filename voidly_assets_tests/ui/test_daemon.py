"""The real daemon, with its sensor, schedules and run queue."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.scheduler.instigation import ScheduleInstigatorData

from voidly_assets import definitions
from voidly_assets_tests.records.desk import Desk

WEEK = 7 * 86_400


@contextmanager
def daemon(data):
    command = [Path(sys.executable).with_name("dagster-daemon"), "run", "-m", definitions.__name__]
    environment = os.environ | {"DAGSTER_HOME": str(data / "dagster_home"), "VOIDLY_DATA": str(data)}
    process = subprocess.Popen(command, env=environment, cwd=data, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(120)


def miss_a_tick(instance, schedule):
    """The daemon makes up for the last tick since a schedule was started, whatever the hour is now."""
    (state,) = (s for s in instance.all_instigator_state() if s.instigator_name == schedule)
    started = ScheduleInstigatorData(state.instigator_data.cron_schedule, time.time() - WEEK)
    instance.update_instigator_state(state.with_data(started))


def wait_for(instance, **tags):
    for _ in range(900):
        runs = instance.get_runs(dg.RunsFilter(tags={f"dagster/{name}": tags[name] for name in tags}))
        if runs and all(run.is_finished for run in instance.get_runs()):
            return runs[0]
        time.sleep(1)
    pytest.fail(f"no run finished with {tags}")


@pytest.mark.slow
def test_the_sensor_and_both_schedules_each_end_with_a_fresh_report(tmp_path):
    desk, home = Desk.new(tmp_path), tmp_path / "dagster_home"
    home.mkdir()
    (home / "dagster.yaml").write_text(Path(definitions.__file__).with_name("dagster.yaml").read_text())

    def published():
        names = ("baseline_benchmark", "forecasts")
        return [json.loads((tmp_path / "published" / f"{name}.json").read_text())["as_of"] for name in names]

    with dg.DagsterInstance.from_config(str(home)) as instance:
        with daemon(tmp_path):
            assert wait_for(instance, sensor_name="new_inbox_files").is_success
        assert published() == ["2022-10-05", "2022-10-05"]
        for schedule, days, expected in (
            ("weekly_benchmark_schedule", 7, ["2022-10-12", "2022-10-12"]),
            ("daily_refresh_schedule", 8, ["2022-10-12", "2022-10-13"]),
        ):
            desk.deliver_days(days)
            miss_a_tick(instance, schedule)
            with daemon(tmp_path):
                assert wait_for(instance, schedule_name=schedule).is_success
            assert published() == expected
    assert "2022-10-13" in (tmp_path / "published" / "report" / "index.html").read_text()
