"""The graph as Dagster sees it."""

import os
from datetime import UTC, datetime

import dagster as dg
import pytest

from voidly_assets.definitions.assets import to_asset
from voidly_assets.definitions.build import build_definitions
from voidly_assets.definitions.launch import selected_job
from voidly_assets.errors import InputError
from voidly_assets.pipeline.graph import execute
from voidly_assets.pipeline.step import Check, Finding, Summary, step
from voidly_assets_tests.support import scratch_run


@pytest.fixture(scope="module")
def definitions(tmp_path_factory):
    return build_definitions(tmp_path_factory.mktemp("empty"))


def test_every_asset_is_described_versioned_and_materializes_in_one_click(definitions):
    dg.Definitions.validate_loadable(definitions)
    specs = definitions.resolve_all_asset_specs()
    assert {spec.group_name for spec in specs} == {
        *("evidence", "features", "forecast", "gate", "benchmark", "asn", "uncertainty", "publish")
    }
    assert all(spec.description and spec.kinds and spec.code_version for spec in specs)
    assert not any(spec.partitions_def for spec in specs)
    fresh = {spec.key.to_user_string() for spec in specs if spec.freshness_policy}
    assert {"forecasts", "uncertainty", "baseline_benchmark", "report"} <= fresh


def test_schedules_run_by_default(definitions):
    assert {(s.job_name, s.cron_schedule, s.default_status.value) for s in definitions.schedules} == {
        ("daily_refresh", "0 4 * * *", "RUNNING"),
        ("weekly_benchmark", "45 4 * * 4", "RUNNING"),
        ("drift_monitor", "0 5 * * *", "RUNNING"),
        ("uncertainty_sidecar", "15 5 * * *", "RUNNING"),
        ("fetch_live", "30 * * * *", "RUNNING"),
    }


def test_a_folder_that_is_not_live_never_fetches_by_schedule(definitions):
    context = dg.build_schedule_context(scheduled_execution_time=datetime(2025, 1, 1, 0, 30, tzinfo=UTC))
    assert not definitions.resolve_schedule_def("fetch_live_schedule").evaluate_tick(context).run_requests


def test_groups_follow_one_another_so_that_the_lineage_reads_left_to_right(definitions):
    order = ["evidence", "asn", "features", "forecast", "gate", "benchmark", "uncertainty", "publish"]
    place = {spec.key: order.index(spec.group_name) for spec in definitions.resolve_all_asset_specs()}
    for spec in definitions.resolve_all_asset_specs():
        assert all(place[dep.asset_key] <= place[spec.key] for dep in spec.deps), spec.key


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


def test_the_sensor_waits_for_the_inbox_to_settle_and_asks_once_per_change(demo_copy):
    definitions = build_definitions(demo_copy)
    sensor, cursor = definitions.resolve_sensor_def("new_inbox_files"), None

    def tick():
        nonlocal cursor
        context = dg.build_sensor_context(cursor=cursor, definitions=definitions)
        result = sensor.evaluate_tick(context)
        cursor = result.cursor
        return [(request.job_name, request.run_key) for request in result.run_requests]

    assert tick() == tick() == []
    new = demo_copy / "inbox" / "elections" / "more.csv"
    new.write_text("country,date\nNA,2026-11-27\n")
    assert tick() == []
    (first,) = tick()
    assert first[0] == "daily_refresh"
    os.utime(new, (0, 0))
    assert tick() == []
    assert tick() != [first]


def test_materializations_carry_schema_rows_preview_and_the_gates_table(demo):
    with dg.DagsterInstance.from_config(str(demo / "dagster_home")) as instance:

        def latest(name):
            return instance.get_latest_materialization_event(dg.AssetKey(name)).asset_materialization

        days, model, decision = map(latest, ("country_day", "forecast_v1", "decision_incident_7day"))
    assert days.metadata["dagster/row_count"].value > 1000
    assert "| source" in days.metadata["preview"].value
    assert days.tags["dagster/data_version_is_user_provided"] == "true"
    assert isinstance(model.metadata["rolling/auc"], dg.FloatMetadataValue)
    assert "| A_published" in decision.metadata["gate"].value
    assert "raw_ooni" in decision.metadata["explain/forecast_v2_momentum"].value


def test_a_failed_blocking_check_also_stops_a_downstream_asset_that_is_run_alone(tmp_path):
    check = Check("sound", "Never holds.", blocking=True)
    unsound = step("gate", name="unsound", doc="x", checks=[check])(
        lambda run: Summary(findings={"sound": Finding(False)})
    )
    after = step("gate", name="after", doc="x", deps=["unsound"])(lambda run: None)
    assert [spec.blocking for spec in to_asset(unsound, "1").check_specs] == [True]
    execute(unsound, scratch_run(tmp_path))
    with pytest.raises(InputError, match="unsound did not finish, or failed a blocking check"):
        execute(after, scratch_run(tmp_path))
