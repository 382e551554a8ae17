"""Queries cannot write, and damage is named."""

from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pytest

from voidly_assets.gate import ledger as ledger_module
from voidly_assets.pipeline import execution
from voidly_assets.tables.declaration import Column
from voidly_assets.tables.gate import DECISIONS
from voidly_assets_tests.records.desk import START, TARGET, command


def promotion(desk):
    return next(entry["decision_id"] for entry in desk.ledger.entries() if entry["promotes"])


@pytest.mark.parametrize(
    "sql",
    [
        "COPY (SELECT 1) TO '{log}'",
        "SELECT 1 FROM forecasts; COPY (FROM forecasts LIMIT 1) TO '{log}' (USE_TMP_FILE false)",
        "EXPLAIN ANALYZE COPY (FROM forecasts LIMIT 1) TO '{log}'",
        "EXPORT DATABASE '{data}/records/out'",
        "ATTACH '{data}/records/new.db'",
        "PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '{log}'; FROM forecasts",
        "FROM enable_profiling(format = 'json', save_location = '{log}'); FROM forecasts",
        "FROM enable_logging(storage = 'file', storage_path = '{log}'); FROM forecasts",
        "FROM query('COPY (FROM forecasts LIMIT 1) TO ''{log}''')",
        "COPY (PIVOT (SELECT kind, model FROM forecasts) ON kind USING count(*)) TO '{log}'",
        "WITH é AS (COPY (FROM forecasts LIMIT 1) TO '{log}' (USE_TMP_FILE false)) SELECT 1",
        "FROM query('WITH c AS (COPY (FROM forecasts LIMIT 1) TO ''{log}'' (USE_TMP_FILE false)) FROM c')",
        "",
    ],
)
def test_a_query_cannot_write(desk, sql):
    log = desk.data / "records" / "forecasts" / "000001.parquet"
    with desk.unchanged("records"):
        code, output = command(desk, "sql", sql.format(log=log, data=desk.data))
    assert code == 1 and "Error: " in output


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("PIVOT (SELECT verdict, target FROM decisions) ON verdict USING count(*)", "spike_7day,1,1,1"),
        ("SHOW TABLES", "champion_changes"),
        ("DESCRIBE outcomes", "known_at,DATE"),
        ("SUMMARIZE SELECT p FROM forecasts", "p,DOUBLE"),
    ],
)
def test_every_way_of_reading_works(first_week, sql, expected):
    code, output = command(first_week, "sql", sql)
    assert code == 0 and expected in output


def cut(path):
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[:-40])


def without_line(number):
    def drop(path):
        lines = path.read_text().splitlines(keepends=True)
        del lines[number]
        path.write_text("".join(lines))

    return drop


@pytest.mark.parametrize(
    ("pattern", "harm", "named"),
    [
        ("records/decisions/*", cut, "{path} has been altered"),
        ("records/decisions/*", lambda path: path.unlink(), "{path} is missing"),
        (
            "records/forecasts/*",
            lambda path: path.with_stem("000009").write_text(""),
            "000009.parquet is not",
        ),
        ("records/journal.jsonl", without_line(1), "has lost or changed what came before line 2"),
        ("records/journal.jsonl", without_line(-1), "is not in the journal"),
        ("records/journal.jsonl", lambda p: p.write_text(p.read_text().replace("10-05", "10-04")), "altered"),
        ("raw/*/*", cut, "{path}, has been altered"),
        ("raw/*/*", lambda path: path.unlink(), "{path}, is missing"),
    ],
)
def test_check_names_what_was_edited_lost_or_added(desk, pattern, harm, named):
    assert command(desk, "check")[0] == 0
    harm(path := min(desk.data.glob(pattern)))
    code, output = command(desk, "check")
    assert code == 1 and named.format(path=path) in output


def test_every_reader_of_the_ledger_names_a_damaged_decision(desk):
    decision = promotion(desk)
    cut(path := desk.store.path(DECISIONS, decision))
    for arguments in (["explain"], ["replay", decision], ["rollback", TARGET, "--reason", "x"]):
        code, output = command(desk, *arguments)
        assert code == 1 and f"{path} has been altered" in output


def test_old_entries_open_after_the_ledger_gains_a_column(desk, monkeypatch):
    wider = replace(DECISIONS, columns=(*DECISIONS.columns, Column("note", "VARCHAR", "", nullable=True)))
    monkeypatch.setattr(ledger_module, "DECISIONS", wider)
    desk.deliver_days(7)
    desk.run()
    assert [entry["note"] for entry in desk.ledger.entries()] == [None] * 6


@pytest.mark.slow
def test_a_decision_replays_after_its_evidence_was_revised_and_trains_only_whom_it_compared(desk):
    decision = promotion(desk)
    desk.deliver(START - timedelta(90), START + timedelta(7), more_blocked=300)
    desk.run()
    with patch.object(execution.STEP_LOG, "debug") as started:
        code, output = command(desk, "replay", decision)
    assert (code, output.splitlines()[-1]) == (0, f"Decision {decision} matches")
    assert {call.args[0] for call in started.mock_calls} & {"keen", "fair", "dull", "spike_v2"} == {"keen"}


def test_a_decision_with_a_setting_that_is_gone_explains_and_names_its_release(desk, monkeypatch):
    decision, get = promotion(desk), ledger_module.Ledger.get

    def with_old_setting(self, decision_id):
        entry = get(self, decision_id)
        entry["settings"]["gate"]["renamed_since"] = 1
        return entry

    monkeypatch.setattr(ledger_module.Ledger, "get", with_old_setting)
    assert "keen was promoted" in command(desk, "explain", decision)[1]
    code, output = command(desk, "replay", decision)
    assert code == 1 and "renamed_since" in output and "Release 0.2.0 made it" in output
