"""The second process: what it builds is what would have been built, and nothing depends on it."""

import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from voidly_assets import second_process
from voidly_assets.pipeline import lineage
from voidly_assets.pipeline.ahead import WorkAhead
from voidly_assets.pipeline.execution import execute, execute_all, try_to_build
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.pipeline.runs import Request, plan
from voidly_assets.pipeline.step import Check, Finding, Step, Summary, step
from voidly_assets.settings import Settings
from voidly_assets.tables.alerts import ALERTS
from voidly_assets.tables.gate import DECISIONS
from voidly_assets_tests.support import scratch_run

BUILT_AHEAD = "features_level"
DIES = [sys.executable, "-c", "raise SystemExit(1)"]
HOLDS_ITS_STEP_UNTIL = """
import pathlib, pickle, sys, time
for is_a_step in (False, True):
    pickle.load(sys.stdin.buffer)
    while is_a_step and not pathlib.Path(sys.argv[1]).exists():
        time.sleep(0.01)
    sys.stdout.buffer.write(pickle.dumps(False))
    sys.stdout.flush()
"""


@pytest.fixture
def in_turn(desk, monkeypatch):
    """The run, its steps, and the names of those that this process has built. One is out of date."""
    run, built, own = plan(desk.data, Request()), [], Step.run
    steps = all_steps(run.settings, desk.data, [BUILT_AHEAD])
    monkeypatch.setattr(Step, "run", lambda step, run: built.append(step.name) or own(step, run))
    return run, steps, built


def working_ahead(run, steps):
    return closing(WorkAhead(run, steps, [step.name for step in steps]))


def work_through(run, steps):
    """The last step's turn comes only once the second process has nothing left to take."""
    with working_ahead(run, steps) as work:
        for earlier in steps[:-1]:
            work.execute(earlier, run)
        work.dispatcher.join()
        return work.execute(steps[-1], run)[1]


def test_a_step_that_was_built_ahead_is_not_built_again_and_is_the_same(in_turn):
    run, steps, built = in_turn
    build = work_through(run, steps)
    assert BUILT_AHEAD not in built
    (run.store.work / "lineage" / f"{BUILT_AHEAD}.json").unlink()
    execute_all(steps, run)
    assert BUILT_AHEAD in built
    assert lineage.last_build(run.store, BUILT_AHEAD)["data_version"] == build["data_version"]


def test_if_the_second_process_dies_the_step_is_built_in_its_turn(in_turn, monkeypatch):
    run, steps, built = in_turn
    monkeypatch.setattr(second_process, "COMMAND", DIES)
    assert work_through(run, steps)["data_version"] and BUILT_AHEAD in built


def test_a_step_that_is_left_to_the_second_process_does_not_wait_for_a_dead_one(tmp_path, monkeypatch):
    monkeypatch.setattr(second_process, "COMMAND", DIES)
    run, left = scratch_run(tmp_path), step("gate", name="left", doc="x", preload=print)(lambda run: None)
    with second_process.started_early(), working_ahead(run, [left]) as work:
        assert work.execute(left, run)[1]["data_version"]


def test_while_it_waits_this_process_builds_another_step_and_keeps_its_fault_for_its_turn(
    tmp_path, monkeypatch
):
    run, tried = scratch_run(tmp_path), tmp_path / "tried"
    monkeypatch.setattr(second_process, "COMMAND", [sys.executable, "-c", HOLDS_ITS_STEP_UNTIL, str(tried)])
    long = step("gate", name="long", doc="x", typical_seconds=9)(lambda run: None)

    def fail(run):
        tried.touch()
        raise ZeroDivisionError

    faulty = replace(long, name="faulty", compute=fail, typical_seconds=1)
    with working_ahead(run, [faulty, long]) as work:
        with work.changed:
            work.changed.wait_for(lambda: work.in_the_second == "long")
        assert work.execute(long, run)[1]["data_version"] and tried.exists()
        with pytest.raises(ZeroDivisionError):
            work.execute(faulty, run)


def test_a_step_that_warns_is_built_once_in_each_run(tmp_path):
    built = []

    @step("gate", doc="x", checks=[Check("sound", "Never holds.")])
    def warns(run):
        built.append(run.run_id)
        return Summary(findings={"sound": Finding(False, "why")})

    for run in (scratch_run(tmp_path, run_id=run_id) for run_id in "ab"):
        assert try_to_build(warns, run)
        assert execute(warns, run)[0].findings == {"sound": Finding(False, "why")}
    assert built == ["a", "b"]


def test_nothing_is_built_ahead_on_a_step_that_failed_a_blocking_check(tmp_path):
    declare = step("gate", name="blocks", doc="x", checks=[Check("sound", "Never holds.", blocking=True)])
    blocks = declare(lambda run: Summary(findings={"sound": Finding(False)}))
    assert not try_to_build(blocks, scratch_run(tmp_path, run_id="a"))


def test_decisions_and_alerts_are_never_made_ahead(tmp_path):
    steps = [step for step in all_steps(Settings(), tmp_path) if {DECISIONS, ALERTS} & {*step.tables}]
    assert steps and not [step.name for step in steps if replace(step, outside=None).ahead]


def test_the_second_process_ends_with_its_parent():
    with open(os.devnull, "rb") as closed:
        assert subprocess.run(second_process.COMMAND, stdin=closed, timeout=120).returncode == 0
