"""`voidly_assets.open` and `voidly compare`, on a tiny folder with three models of the user's."""

import re
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import brier_score_loss, roc_auc_score

import voidly_assets
from voidly_assets.cli import main
from voidly_assets.errors import InputError
from voidly_assets.tables.forecast import LEAKAGE_AUDIT
from voidly_assets_tests.records.desk import BASELINE, START, TARGET, Desk

pytestmark = pytest.mark.xdist_group("notebook")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("notebook"))
    desk.run(upto="latest_predictions")
    return desk


@pytest.fixture
def copy(desk, tmp_path):
    return Desk(shutil.copytree(desk.data, tmp_path / "data"))


@pytest.fixture
def folder(desk):
    return voidly_assets.open(desk.data)


def test_importing_the_package_imports_no_library():
    code = "import sys, voidly_assets; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "duckdb", "dagster", "numpy"} & set(loaded.split())


def test_features_come_with_all_their_columns_however_they_are_read(desk, folder):
    ours, by_pandas = folder.table("features"), pd.read_parquet(desk.data / "tables" / "features")
    assert {"keen", "fair", "dull"} < set(ours.columns)
    assert ours.count().to_dict() == by_pandas.count().to_dict()
    assert (folder.as_of, folder.simulated) == (START, True)


def test_a_query_reads_and_cannot_write(folder, tmp_path):
    assert list(folder.sql("SELECT DISTINCT country FROM country_day WHERE country = 'NA'")["country"]) == [
        "NA"
    ]
    for query in (f"COPY champions TO '{tmp_path / 'out.csv'}'", "FROM nowhere", ""):
        with pytest.raises(InputError):
            folder.sql(query)
    assert not list(tmp_path.iterdir())


def test_a_model_gives_what_the_pipeline_forecast(folder):
    model = folder.model("keen")
    rows = model.inputs(START)
    issued = folder.sql("FROM latest_predictions WHERE model = 'keen'").set_index("country")["own_p"]
    p = issued[rows["country"]].to_numpy()
    assert len(p) == 8 and model.predict_proba(rows) == pytest.approx(np.c_[1 - p, p])
    assert (
        model.predict_proba(rows.assign(keen=9000))[0, 1] > model.predict_proba(rows.assign(keen=1000))[0, 1]
    )


def test_a_model_refuses_rows_without_its_features_and_warns_of_days_that_it_has_seen(folder):
    model = folder.model("keen")
    for rows in (model.inputs(START).drop(columns="keen"), folder.table("features")):
        with pytest.raises(InputError, match="start from its inputs"):
            model.predict_proba(rows)
    with pytest.warns(UserWarning, match="may have seen the outcomes"):
        model.predict_proba(model.inputs())


def test_a_difference_agrees_with_scikit_learn_overall_and_by_week(folder):
    found = folder.compare("keen", "dull")
    a, b = (
        folder.sql(f"FROM predictions WHERE model = '{n}' AND protocol = 'rolling'") for n in ("keen", "dull")
    )
    overall, weeks = found.overall.set_index("metric"), found.by_week
    for metric, score in (("brier", brier_score_loss), ("auc", roc_auc_score)):
        assert overall.loc[metric, "difference"] == pytest.approx(score(a.y, a.p) - score(b.y, b.p))
    assert found.skill.value == pytest.approx(1 - brier_score_loss(a.y, a.p) / brier_score_loss(b.y, b.p))
    assert weeks["rows"].sum() == len(a) and set(weeks["week"].dt.day_name()) == {"Monday"}
    mean = np.average(weeks["difference"], weights=weeks["rows"])
    assert mean == pytest.approx(overall.loc["brier", "difference"])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["keen", "dull"], 0, f"keen is better than dull on {TARGET}"),
        (["dull", "keen"], 0, "dull is worse than keen"),
        (["keen", "always_one"], 0, "The baseline to beat is"),
        (["keen", "predict_yesterday"], 0, "days that have not happened"),
        (
            ["persistence", "always_one", "--target", TARGET],
            0,
            "persistence is neither clearly better nor worse",
        ),
        (["persistence", "always_one"], 1, "two baselines need"),
        (["keen", "keen"], 1, "two different"),
        (["kean", "dull"], 1, "did you mean keen?"),
        (["keen", "forecast_v1"], 1, "only forecasts of one target"),
        (["keen", "honest_forecast"], 1, "has not been trained"),
    ],
)
def test_the_command_says_it_in_a_sentence(desk, arguments, status, words):
    done = CliRunner().invoke(main, ["compare", "--data", str(desk.data), *arguments])
    assert done.exit_code == status and words in done.output


def test_too_few_events_give_no_verdict(copy):
    copy.set(gate={"min_positives": 1000})
    assert (
        voidly_assets.open(copy.data).compare("keen", "dull").sentence.startswith("There are too few events")
    )


def test_a_leak_is_named_before_any_figure(copy):
    audit = copy.store.read(LEAKAGE_AUDIT)
    copy.store.write(LEAKAGE_AUDIT, audit.assign(passed=audit["name"] != "keen_sign"))
    assert (
        voidly_assets.open(copy.data)
        .compare("keen", "dull")
        .sentence.startswith("keen failed the leakage audit")
    )


def test_each_own_model_meets_the_champion_on_its_asset_and_after_a_run(copy):
    shown = copy.refresh(upto="own_models")[1]["own_models"]
    assert copy.champion == "keen"
    assert shown.markdown["dull"].startswith("Against the champion: dull is worse than keen")
    assert shown.markdown["keen"].startswith(
        f"Against the champion before it: keen is better than {BASELINE}"
    )
    assert shown.metrics["brier_skill/keen"] > 0
    done = CliRunner().invoke(main, ["run", "--data", str(copy.data), "--select", "data_folder"])
    assert "Your model dull\n  Against the champion: dull is worse than keen" in done.output


def test_a_trial_opens_with_its_own_day_settings_and_fits(copy):
    day = START - timedelta(days=7)
    run, _ = copy.run(upto="keen", as_of=day, settings={"gate": {"interval": 0.8}})
    trial = voidly_assets.open(run.store.work)
    with pytest.warns(UserWarning, match="has not been through the leakage audit"):
        assert trial.as_of == trial.model("keen").trained_as_of == day
    assert "80% interval" in trial.compare("keen", BASELINE).sentence


def test_the_documented_example_runs(demo):
    guide = (Path(__file__).parents[1] / "docs" / "python.md").read_text()
    code, names = re.search(r"```python\n(.*?)```", guide, re.S)[1], {}
    exec(code.replace('"data"', repr(str(demo))), names)
    assert len(names["rows"]) and names["rows"]["p"].between(0, 1).all() and len(names["worst"])


def test_a_folder_without_a_run_is_refused_and_left_alone(tmp_path):
    with pytest.raises(InputError, match="holds no run yet"):
        voidly_assets.open(tmp_path / "typo")
    assert not list(tmp_path.iterdir())
