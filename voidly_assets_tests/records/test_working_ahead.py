"""The second process: what it builds is what would have been built, and nothing depends on it."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from voidly_assets.pipeline import ahead, lineage
from voidly_assets.pipeline.execution import execute_all
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.pipeline.runs import Request, plan
from voidly_assets.pipeline.step import Step

BUILT_AHEAD = "features_level"


@pytest.fixture
def in_turn(desk, monkeypatch):
    """The run, its steps, and the names of those that this process has built. One is out of date."""
    run, built, own = plan(desk.data, Request()), [], Step.run
    steps = all_steps(run.settings, desk.data, [BUILT_AHEAD])
    monkeypatch.setattr(Step, "run", lambda step, run: built.append(step.name) or own(step, run))
    return run, steps, built


def work_through(run, steps):
    """The last step's turn comes only once the second process has nothing left to take."""
    with closing(ahead.WorkAhead(run, steps, [step.name for step in steps])) as work:
        for step in steps[:-1]:
            work.execute(step, run)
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
    monkeypatch.setattr(ahead, "WORKER", [sys.executable, "-c", "raise SystemExit(1)"])
    assert work_through(run, steps)["data_version"] and BUILT_AHEAD in built


def test_no_step_that_adds_to_the_records_is_built_ahead(in_turn):
    run, *_ = in_turn
    steps = [step for step in all_steps(run.settings, run.store.data) if step.ahead]
    assert steps and not [step.name for step in steps if any(table.record for table in step.tables)]


def test_the_second_process_ends_with_its_parent():
    with open(os.devnull, "rb") as closed:
        assert subprocess.run(ahead.WORKER, stdin=closed, timeout=120).returncode == 0
