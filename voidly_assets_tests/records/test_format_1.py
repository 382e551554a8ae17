"""A folder that commit dcdef65 wrote from `desk.py`'s simulated evidence: weekly runs as of 5 and 19 October,
a rollback from `honest_forecast` to `keen`, and a daily refresh. Most of what can be rebuilt is left out."""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import pytest

from voidly_assets.database import quoted
from voidly_assets.folder import open_folder
from voidly_assets.gate.champions import champion_on
from voidly_assets.pipeline.check import check
from voidly_assets.pipeline.migration import migrate
from voidly_assets_tests.records.desk import TARGET, Desk, command
from voidly_assets_tests.records.kills import killed_at

OLD_OUTCOMES = "FROM outcomes WHERE definition IS NULL ORDER BY ALL"


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1_simulated.tar.xz"), tmp_path, filter="data")
    return Desk(tmp_path)


def assert_opens_whole(desk, before):
    assert (open_folder(desk.data).format, check(desk.store)) == (2, [])
    assert before.items() <= desk.contents("records", "raw").items()
    champions = [champion_on(desk.ledger, TARGET, date(2022, 10, day)) for day in (5, 19)]
    assert [champion.model for champion in champions] == ["keen", "keen"]
    assert champions[1].barred == {"honest_forecast"}
    assert champion_on(desk.ledger, "incident_7day", date(2022, 10, 18)).model == "forecast_v2_momentum"
    assert champion_on(desk.ledger, "incident_7day").model == "forecast_v1"


def test_any_command_migrates_it_and_every_row_is_still_there(old):
    before = old.contents("records", "raw")
    assert command(old, "check")[0] == 0
    assert_opens_whole(old, before)
    for table in ("decisions", "forecasts", "benchmark_history"):
        stored = duckdb.sql(f"FROM '{old.data}/records/{table}/*.parquet' ORDER BY ALL").df()
        columns = ", ".join(map(quoted, stored))
        assert old.query(f"SELECT {columns} FROM {table} ORDER BY ALL").equals(stored)


@pytest.mark.slow
def test_a_migration_that_is_killed_at_any_write_is_finished_by_the_next(old, tmp_path_factory):
    for write in range(100):
        desk = Desk(shutil.copytree(old.data, tmp_path_factory.mktemp("killed") / "data"))
        before = desk.contents("records", "raw")
        with killed_at(write):
            migrate(desk.data)
        was_finished = open_folder(desk.data).format == 2
        migrate(desk.data)
        assert_opens_whole(desk, before)
        if was_finished:
            break
    assert 10 < write < 99


def test_its_decisions_explain_and_replay_names_their_release(old):
    migrate(old.data)
    for entry in old.ledger.entries():
        code, output = command(old, "explain", entry["decision_id"])
        assert code == 0 and entry["challenger"] in output
    code, output = command(old, "replay", old.ledger.entries()[0]["decision_id"])
    assert code == 1 and "Release 0.1.0 made it" in output


def test_its_forecasts_keep_their_outcomes_and_are_never_scored_against_new_labels(old):
    migrate(old.data)
    before, outcomes = old.contents("records/forecasts"), old.query(OLD_OUTCOMES)
    old.deliver_days(40)
    old.run()
    assert outcomes["y"].sum() > 100
    assert old.query(OLD_OUTCOMES).equals(outcomes)
    assert before.items() < old.contents("records/forecasts").items()
    assert set(old.query("FROM forecasts WHERE champion AND day = '2022-11-14'")["model"]) == {"keen"}
