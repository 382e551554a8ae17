"""Killed runs, a full disk and two runs at once: nothing is torn, lost or doubled."""

import json
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pyarrow.parquet as pq
import pytest

from voidly_assets_tests.support import query, voidly

# Every step that keeps raw files, stores a model, adds to a record or publishes.
SELECTION = (
    "raw_ooni,evidence,country_day,forecast_v2_momentum,decision_incident_7day,decision_spike_7day,champions,"
    "baseline_benchmark,forecast_v2_sidecars,latest_predictions,forecasts,calibration_drift,uncertainty,"
    "api_documents,report"
)
RECORDS = (
    "SELECT decision_id, verdict FROM decisions WHERE target IN ('incident_7day', 'spike_7day') ORDER BY ALL",
    "SELECT model, country, day, kind, p, lower, upper FROM forecasts ORDER BY ALL",
    "FROM benchmark_history ORDER BY ALL",
)
# Dies a moment after its n-th file is renamed into place, so that the blow can fall anywhere.
DOOMED = """
import os, signal, sys, threading
from voidly_assets.cli import main

renames, delay = int(sys.argv[1]), float(sys.argv[2])

def count(event, arguments):
    global renames
    if event == "os.rename" and str(arguments[0]).endswith(".partial") and (renames := renames - 1) == 0:
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)).start()

sys.addaudithook(count)
main(sys.argv[3:])
"""
RENAMES = 80
"""Fewer than the selection makes; a run that outlives its kill fails the test."""


@pytest.fixture
def data(demo_copy):
    """The demo, with all that the selection records and keeps yet to be written."""
    for folder in ("records", "raw", "cache"):
        shutil.rmtree(demo_copy / folder)
    return demo_copy


def run(data, **options):
    return voidly("run", "--data", data, "--select", SELECTION, **options)


def assert_whole(data):
    for path in (p for name in ("published", "records", "tables") for p in (data / name).rglob("[!.]*.*")):
        if path.suffix == ".parquet":
            pq.read_table(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".html":
            assert path.read_text().rstrip().endswith("</html>")


def assert_recovers(data, demo):
    assert_whole(data)
    before = query(data, "FROM decisions")
    run(data)
    assert len(before.merge(query(data, "FROM decisions"))) == len(before)
    for sql in RECORDS:
        assert query(data, sql).equals(query(demo, sql))
    assert not list(data.rglob("*.partial"))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 50))])
def test_a_killed_run_loses_nothing_and_the_next_succeeds(demo, data, seed, monkeypatch):
    monkeypatch.delenv("DAGSTER_HOME", raising=False)
    chance = random.Random(seed)
    moment = (chance.randint(1, RENAMES), chance.uniform(0, 0.05))
    command = [sys.executable, "-c", DOOMED, *moment, "run", "--data", data, "--select", SELECTION]
    assert subprocess.run(list(map(str, command)), capture_output=True).returncode == -signal.SIGKILL
    assert_recovers(data, demo)
    with dg.DagsterInstance.from_config(str(data / "dagster_home")) as instance:
        assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


@pytest.mark.slow
@pytest.mark.parametrize("spare_kb", [0, 300, 1200, 2000])
def test_a_full_disk_is_a_clear_error_and_the_next_run_succeeds(demo, data, tmp_path, spare_kb):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("this user may not mount a small disk to fill")
    try:
        data, filler = shutil.copytree(data, disk / "data"), disk / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(disk).free - spare_kb * 1024))
        done = run(data, check=False)
        assert done.returncode == 1
        assert "No space left" in done.stderr or "disk is full" in done.stderr
        assert "Traceback" not in done.stderr
        filler.unlink()
        assert_recovers(data, demo)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_two_runs_at_once_both_finish_while_a_reader_queries(demo, data):
    days = query(demo, "SELECT count(*) FROM country_day").iloc[0, 0]
    with ThreadPoolExecutor(2) as pool:
        runs, reads = [pool.submit(run, data) for _ in range(2)], 0
        while not all(future.done() for future in runs):
            counted = voidly(
                "sql", "--data", data, "SELECT count(*), (SELECT count(*) FROM forecasts) FROM country_day"
            )
            assert counted.stdout.splitlines()[1].startswith(f"{days},")
            reads += 1
    assert reads > 1
    assert sum("Waiting for another run" in future.result().stderr for future in runs) == 1
    for sql in RECORDS:
        assert query(data, sql).equals(query(demo, sql))
