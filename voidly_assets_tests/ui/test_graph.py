"""The graph shows what is read, and versions what matters."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest

import voidly_assets
from voidly_assets.definitions import assets
from voidly_assets.definitions.build import build_definitions
from voidly_assets.definitions.code_version import CodeVersions
from voidly_assets.definitions.launch import selected_job
from voidly_assets.errors import InputError, Undeclared
from voidly_assets.features.history import History, cached_per_history
from voidly_assets.pipeline.execution import execute
from voidly_assets.pipeline.step import Check, Finding, Summary, step
from voidly_assets.tables.evidence import COUNTRY_DAY
from voidly_assets_tests.support import query, scratch_run
from voidly_assets_tests.ui.deployment import failure

PRINT_VERSIONS = """
import json, logging, pathlib, sys
if sys.argv[1:]:  # As Dagster's code server does.
    logging.setLoggerClass(type("Other", (logging.Logger,), {}))
from voidly_assets.definitions.code_version import CodeVersions
from voidly_assets.pipeline.graph import all_steps
from voidly_assets.settings import Settings
versions = CodeVersions()
print(json.dumps({s.name: versions.of(s.compute) for s in all_steps(Settings(), pathlib.Path())}))
"""


@pytest.fixture(scope="module")
def specs(tmp_path_factory):
    definitions = build_definitions(tmp_path_factory.mktemp("empty"))
    dg.Definitions.validate_loadable(definitions)
    return {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}


def test_every_asset_is_described_and_versioned(specs):
    assert all(spec.description and spec.kinds for spec in specs.values())
    assert all(spec.code_version for spec in specs.values() if spec.group_name != "settings")
    assert [name for name, spec in specs.items() if spec.partitions_def] == ["benchmark_week"]
    fresh = {name for name, spec in specs.items() if spec.freshness_policy}
    assert {"forecasts", "uncertainty", "baseline_benchmark", "report"} <= fresh


def test_a_few_groups_follow_one_another_so_that_the_lineage_reads_left_to_right(specs):
    order = ["trials", "settings", "evidence", "asn", "features", "forecast", "other_models"]
    order += ["gate", "benchmark", "uncertainty", "publish"]
    place = {spec.key: order.index(spec.group_name) for spec in specs.values()}
    assert [n for n, s in specs.items() if any(place[d.asset_key] > place[s.key] for d in s.deps)] == []


def test_the_forecasts_depend_on_the_fits_that_make_them(specs):
    deps = {dep.asset_key.to_user_string() for dep in specs["latest_predictions"].deps}
    assert {"forecast_v1", "spike_v2", "baseline_spike_7day"} <= deps


@pytest.mark.parametrize(
    ("selection", "has", "lacks"),
    [
        ("group:evidence", "incidents", "labels"),
        ("*forecast_v1", "raw_ooni", "forecast_v2_momentum"),
        ("+key:champions", "raw_ooni", "report"),
        ("labels, splits", "splits", "baselines"),
    ],
)
def test_select_takes_dagsters_syntax(tmp_path, selection, has, lacks):
    names = set(selected_job(str(tmp_path), selection).graph.node_names())
    assert has in names and lacks not in names


@pytest.mark.slow
def test_a_code_version_changes_only_with_the_code_behind_its_asset(tmp_path):
    package = shutil.copytree(Path(voidly_assets.__file__).parent, tmp_path / "voidly_assets")

    def versions_after(old="", new=""):
        spikes = package / "features" / "spikes.py"
        assert old in spikes.read_text()
        spikes.write_text(spikes.read_text().replace(old, new, 1))
        return json.loads(
            subprocess.check_output([sys.executable, "-B", "-c", PRINT_VERSIONS, *old[:1]], cwd=tmp_path)
        )

    before = versions_after()
    assert versions_after("Each day's rate against", "Reworded,\n    on two lines:") == before
    after = versions_after("clip(upper=90)", "clip(upper=60)")
    changed = {name for name in before if before[name] != after[name]}
    assert "features_within_country" in changed
    assert not changed & {"evidence", "incidents", "features_level", "labels", "forecast_v1", "report"}


def test_a_code_version_ignores_what_the_process_has_cached():
    derive = cached_per_history(lambda history: history.as_of)
    before, history = CodeVersions().of(derive), History(None, "today", (), None)
    assert derive(history) == "today" and CodeVersions().of(derive) == before


@pytest.mark.parametrize(
    "read", [lambda run: run.store.relation(COUNTRY_DAY), lambda run: run.settings.gate.policy]
)
def test_a_step_cannot_read_what_it_does_not_declare(tmp_path, read):
    with pytest.raises((Undeclared, AttributeError), match=r"country_day|policy"):
        execute(step("gate", name="nosy", doc="x")(read), scratch_run(tmp_path))


def test_a_failed_blocking_check_also_stops_a_downstream_asset_that_is_run_alone(tmp_path):
    check = Check("sound", "Never holds.", blocking=True)
    unsound = step("gate", name="unsound", doc="x", checks=[check])(
        lambda run: Summary(findings={"sound": Finding(False)})
    )
    after = step("gate", name="after", doc="x", deps=["unsound"])(lambda run: None)
    assert [spec.blocking for spec in assets.to_asset(unsound, "1").check_specs] == [True]
    execute(unsound, scratch_run(tmp_path))
    with pytest.raises(InputError, match="unsound did not finish, or failed a blocking check"):
        execute(after, scratch_run(tmp_path))


def test_a_passing_fault_of_the_machine_is_retried(empty, monkeypatch):
    faults = [OSError("stale file handle")]

    @step("gate", doc="x")
    def flaky(run):
        if faults:
            raise faults.pop()

    monkeypatch.setattr(assets, "RETRY_SECONDS", 0)
    result = dg.materialize([assets.to_asset(flaky, "1")], resources=empty.definitions.resources)
    assert result.success and result.retry_attempts_for_node("flaky") == 1


@pytest.mark.slow
def test_rerunning_assets_unchanged_marks_nothing_stale(ui):
    assert ui.stale() == set()
    # Without its lineage an asset is worked out afresh, and must still come out the same.
    redone = [
        "incidents",
        "labels",
        "spike_v2",
        "decision_spike_7day",
        "forecasts",
        "baseline_benchmark",
        "report",
    ]
    for name in redone:
        (ui.data / "lineage" / f"{name}.json").unlink()
    assert ui.launch(assets=redone).success
    assert ui.stale() == set()
    assert ui.launch().success
    assert ui.stale() == set()


def test_an_edited_setting_marks_what_it_shapes_as_stale(ui):
    with (ui.data / "voidly.toml").open("a") as settings:
        settings.write("[gate]\nmin_brier_skill = 0.02\n")
    ui.sense("edited_settings")
    assert "decision_spike_7day" in ui.stale()
    assert not ui.stale() & {"evidence", "labels", "spike_v2"}


def test_the_advice_for_a_stale_input_is_a_selection_that_the_ui_takes(ui):
    assert ui.launch(assets=["evidence"], as_of="2026-01-01").success
    advised = failure(ui.launch(assets=["forecast_v1"])).rpartition("select ")[2]
    graph = ui.definitions.resolve_asset_graph()
    chosen = {key.to_user_string() for key in dg.AssetSelection.from_string(advised).resolve(graph)}
    assert {"evidence", "labels", "forecast_v1"} <= chosen


def test_materializations_carry_rows_a_full_preview_and_only_their_own_decisions(ui):
    days, decision = ui.latest("country_day"), ui.latest("decision_incident_7day")
    assert days["dagster/row_count"] > 1000 and "| blocked" in days["preview"]
    assert isinstance(ui.latest("forecast_v1")["rolling/auc"], float)
    assert decision["dagster/row_count"] == 3 and "spike_7day" not in decision["preview"]
    assert "| A_published" in decision["gate"]


def test_a_champion_leads_to_its_rule_fits_split_runs_and_every_raw_file(ui):
    shown, (run,) = ui.latest("champions"), ui.instance.get_runs()
    parts = ("", "/fits_and_split", "/lineage", "/raw_files")
    why, fits, lineage, files = (shown[f"why/spike_7day{part}"] for part in parts)
    assert "spike_v2 was promoted over baseline_spike_7day" in why and len(why.splitlines()) < 25
    assert query(ui.data, "FROM champions WHERE target = 'spike_7day'")["fit_id"].item() in fits
    assert f"(/runs/{run.run_id})" in lineage and "| rolling" in fits
    assert all(path in files for path in query(ui.data, "FROM raw_files WHERE folder = 'ooni'")["path"])
