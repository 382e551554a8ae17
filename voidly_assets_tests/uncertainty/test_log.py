"""A logged row is never changed, lost or doubled."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from voidly_assets.tables.uncertainty import FORECASTS, OUTCOMES
from voidly_assets_tests.uncertainty.worlds import (
    MODELS,
    TODAY,
    WORLD,
    day,
    forecasts,
    logged,
    refresh,
    sidecar,
    stage,
)

TWO = ("forecast_v1", "forecast_v2_momentum")


def add(run, number=TODAY, models=TWO, **options):
    counts = refresh(run, number, [forecasts], models=models, **options).metrics
    return {name: counts[name] for name in ("added_live", "added_backtest")}


def contents(run):
    return {path.name: path.read_bytes() for path in run.store.files(FORECASTS)}


def test_a_first_run_logs_today_and_the_forward_backtest(run):
    assert add(run) == {"added_live": 12, "added_backtest": 6 * (141 + 60)}
    rows = logged(run)
    live, backtest = (rows[rows["kind"] == kind] for kind in ("live", "backtest"))
    assert set(live["day"]) == {day(TODAY)}
    assert set(zip(live["model"], live["champion"], strict=True)) == {(TWO[0], True), (TWO[1], False)}
    assert set(live["drivers"]) == {"[]"}
    assert backtest["champion"].isna().all() and not backtest["p"].isin([0, 1]).any()
    assert set(zip(rows["scope"], rows["simulated"], strict=True)) == {("Says where.", True)}
    assert run.store.problems(FORECASTS, ["000001"]) == []


def test_a_rerun_with_other_predictions_changes_nothing(run):
    add(run)
    before = contents(run)
    assert add(run, world=WORLD.assign(p=0.5)) == {"added_live": 0, "added_backtest": 0}
    assert contents(run) == before


def test_later_days_keep_earlier_rows_and_files(run):
    add(run)
    before, first = logged(run), contents(run)
    for number in range(TODAY + 1, TODAY + 5):
        assert add(run, number) == {"added_live": 12, "added_backtest": 0}
    after = logged(run)
    pd.testing.assert_frame_equal(after[after["day"] <= day(TODAY)].reset_index(drop=True), before)
    assert len(after) == len(before) + 48
    assert first.items() < contents(run).items()


def test_a_model_that_appears_later_brings_its_backtest_then(run):
    add(run, models=TWO[:1])
    assert add(run, TODAY + 1) == {"added_live": 12, "added_backtest": 360}


def test_an_outcome_is_logged_once_it_is_known_and_then_stands(run):
    add(run)
    before = run.store.read(OUTCOMES)
    add(run, TODAY + 10, world=WORLD.assign(y=1 - WORLD["y"]))
    after = run.store.read(OUTCOMES)
    pd.testing.assert_frame_equal(after[: len(before)], before)
    assert set(after[len(before) :]["day"]) == {day(TODAY)}


def test_a_run_that_dies_while_writing_loses_nothing(run, monkeypatch):
    add(run)
    before = contents(run)
    stage(run, TODAY + 1, models=TWO)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda *_: 1 / 0)
        forecasts.run(run)
    assert contents(run) == before
    assert forecasts.run(run).metrics["added_live"] == 12


def test_two_runs_at_once_log_each_row_once(run):
    stage(run, models=TWO)
    with ThreadPoolExecutor() as pool:
        added = [summary.metrics["added_live"] for summary in pool.map(forecasts.run, [run, run])]
    assert sorted(added) == [0, 12]
    assert not logged(run).duplicated(list(FORECASTS.key)).any()


def test_a_new_champion_takes_the_first_place_among_the_scored_models(run):
    refresh(run)
    refresh(run, TODAY + 20, champion=TWO[1])
    assert sidecar(run)["models"] == [TWO[1], *list(MODELS)[1:5]]
