"""A week's run refits only what changed, and comes out as a run from scratch would."""

import errno
import shutil
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest

from voidly_assets import result_cache
from voidly_assets.evaluation import audit
from voidly_assets.evaluation.worlds import DETECTED_TABLES, EVIDENCE_TABLES
from voidly_assets.features.declaration import HISTORY_INPUTS
from voidly_assets.models import backtest
from voidly_assets.models.catalog import Catalog
from voidly_assets.models.spike import SPIKE_V2
from voidly_assets.pipeline.execution import execute_all
from voidly_assets.pipeline.graph import steps_of
from voidly_assets.pipeline.runs import Request, locked_folder, plan
from voidly_assets.tables.features import WATCHED_COUNTRIES
from voidly_assets.tables.incidents import REVIEWS
from voidly_assets_tests.records.desk import MODELS, START, Desk

CATALOG = Catalog((replace(SPIKE_V2, variant_of=None),))
RESULTS = ("predictions", "scores", "placebo", "leakage_audit")
NEXT_WEEK = START + timedelta(7)
pytestmark = pytest.mark.xdist_group("reuse")


def run(desk):
    with locked_folder(desk.data, Request()):
        execute_all(steps_of(CATALOG, ["placebo", "leakage_audit"]), plan(desk.data, Request()))
    return {table: desk.query(f"FROM {table} ORDER BY ALL") for table in RESULTS}


@pytest.fixture(scope="module")
def last_week(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("reuse"))
    run(desk)
    return desk


@pytest.fixture
def built_in(last_week, tmp_path):
    return Desk(shutil.copytree(last_week.data, tmp_path / "built_in"))


@pytest.fixture
def work(monkeypatch):
    """The training day of each fit that has features, and the day of each of the audit's rebuilds."""
    done, fit, changes = {"fits": [], "cuts": []}, backtest.fit, audit._changes

    def noting_fit(model, data, chosen, day):
        done["fits"] += [day.date()] if model.features else []
        return fit(model, data, chosen, day)

    def noting_cut(subject, stored, past):
        done["cuts"].append(past.as_of.date())
        return changes(subject, stored, past)

    monkeypatch.setattr(backtest, "fit", noting_fit)
    monkeypatch.setattr(audit, "_changes", noting_cut)
    return done


def fold_starts(desk, protocol):
    return set(desk.query(f"FROM splits WHERE protocol = '{protocol}'")["test_start"].dt.date)


def test_a_new_week_refits_no_finished_fold_no_placebo_and_no_audit(built_in, last_week, work):
    built_in.deliver(START, NEXT_WEEK)
    run(built_in)
    folds = "SELECT test_start::DATE, test_end FROM splits WHERE protocol = 'rolling'"
    before, after = (set(desk.query(folds).itertuples(index=False)) for desk in (last_week, built_in))
    assert len(before & after) > 1 and not work["cuts"]
    grown, holdout = [start.date() for start, _ in after - before], max(fold_starts(built_in, "holdout"))
    # The last two are the shuffled split and the fit in use.
    assert sorted(work["fits"]) == sorted([*grown, holdout, NEXT_WEEK, NEXT_WEEK])


def test_a_fold_that_only_grew_keeps_its_fit_and_predicts_as_a_new_fit_would(built_in, last_week, work):
    built_in.deliver_days(1)
    reusing, starts = run(built_in), fold_starts(built_in, "rolling")
    rolling = "FROM predictions WHERE protocol = 'rolling' AND model = 'spike_v2'"
    assert len(built_in.query(rolling)) > len(last_week.query(rolling))
    assert starts == fold_starts(last_week, "rolling") and not starts & set(work["fits"])
    for folder in ("lineage", "cache/results"):
        shutil.rmtree(built_in.data / folder)
    pd.testing.assert_frame_equal(reusing["predictions"], run(built_in)["predictions"], check_exact=True)


def test_a_full_disk_stops_the_audit_and_is_not_taken_for_a_leak(built_in, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for folder in ("lineage", "cache/results/leakage_audit"):
        shutil.rmtree(built_in.data / folder)
    monkeypatch.setattr(result_cache, "replacing", full)
    with locked_folder(built_in.data, Request()), pytest.raises(OSError, match="No space"):
        execute_all(steps_of(CATALOG, ["leakage_audit"]), plan(built_in.data, Request()))


def test_the_evidence_behind_reused_results_is_all_that_a_history_holds():
    steps = [step for step in steps_of(CATALOG, HISTORY_INPUTS) if step.name in HISTORY_INPUTS]
    derived = {*DETECTED_TABLES, WATCHED_COUNTRIES}
    assert {table for step in steps for table in step.tables} - derived == {*EVIDENCE_TABLES} - {REVIEWS}


@pytest.mark.parametrize(
    "revised", [pytest.param(date(2022, 3, 1), marks=pytest.mark.slow), date(2022, 9, 1)]
)
def test_after_a_late_revision_the_results_are_those_from_scratch(built_in, work, tmp_path, revised):
    before = run(built_in)
    built_in.deliver(START, NEXT_WEEK)
    built_in.deliver(revised, revised + timedelta(2), more_blocked=300)
    results, reusing = run(built_in), len(work["fits"])
    scratch = Desk(tmp_path / "scratch")
    shutil.copytree(built_in.data / "inbox", scratch.data / "inbox")
    scratch.set(run={"model_files": []})
    for table, rows in run(scratch).items():
        pd.testing.assert_frame_equal(results[table], rows, check_exact=True)
    assert not results["placebo"].equals(before["placebo"])
    assert (reusing < len(work["fits"]) - reusing) == (revised > min(fold_starts(built_in, "rolling")))


@pytest.mark.slow
def test_a_cached_result_that_is_cut_short_is_worked_out_again(built_in, work):
    before = run(built_in)
    shutil.rmtree(built_in.data / "lineage")
    for path in (cached := list(built_in.data.glob("cache/results/*/*"))):
        path.write_bytes(path.read_bytes()[:100])
    assert all(rows.equals(before[table]) for table, rows in run(built_in).items())
    assert work["fits"] and work["cuts"] and set(built_in.data.glob("cache/results/*/*")) == set(cached)


def test_an_edited_model_file_refits_its_models_and_rebuilds_no_evidence(desk, work):
    evidence, before = (desk.data / "lineage" / "incidents.json").read_bytes(), desk.query("FROM predictions")
    (desk.data / "models.py").write_text(MODELS.replace("min_samples_leaf=20", "min_samples_leaf=600"))
    desk.run(upto="keen")
    assert fold_starts(desk, "rolling") <= set(work["fits"])
    assert not desk.query("FROM predictions")["p"].equals(before["p"])
    assert (desk.data / "lineage" / "incidents.json").read_bytes() == evidence


def test_so_does_an_edit_to_a_module_that_it_imports(desk, work, monkeypatch):
    monkeypatch.syspath_prepend(desk.data)
    (desk.data / "models.py").write_text(f"import my_learners\n{MODELS}")
    for version in range(2):
        (desk.data / "my_learners.py").write_text(f"VERSION = {version}")
        work["fits"].clear()
        desk.run(upto="keen")
        assert fold_starts(desk, "rolling") <= set(work["fits"])
