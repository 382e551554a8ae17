"""Killed runs, a full disk and two runs at once: nothing is torn, lost or doubled."""

import json
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import dagster as dg
import pyarrow.parquet as pq
import pytest

from voidly_assets.store import Store
from voidly_assets_tests.support import query, voidly

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Work:
    selection: str
    undone: tuple[str, ...]
    """What is removed from the finished demo, so that the run has to write it."""
    since: str
    """The records go back to before the first commit to this table."""
    renames: int
    """Fewer files than it puts in place. A run that outlives its kill fails the test."""


DAILY = Work("tag:cadence=daily", ("cache", "tables/evidence", "tables/features"), "outcomes", 60)
GATE = Work("group:gate,asn_decision,baseline_benchmark,forecasts", (), "decisions", 24)
EVERYTHING = Work("*", ("raw", "cache", "tables", "models", "lineage", "published"), "raw_file_changes", 700)
RECORDS = (
    "SELECT decision_id, verdict FROM decisions WHERE target IN ('incident_7day', 'spike_7day') ORDER BY ALL",
    "SELECT model, country, day, kind, p, lower, upper FROM forecasts ORDER BY ALL",
)
WEEKS = "FROM benchmark_history ORDER BY ALL"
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


def undo(data, work):
    for folder in work.undone:
        shutil.rmtree(data / folder)
    journal = Store(data, data).journal
    commits = [commit["files"] for commit in journal.commits()]
    kept = next(n for n, names in enumerate(commits) if any(name.startswith(work.since) for name in names))
    for name in chain(*commits[kept:]):
        (journal.records / name).unlink()
    journal.path.write_text("".join(journal.path.read_text().splitlines(keepends=True)[:kept]))
    return data


def run(data, work, **options):
    return voidly("run", "--data", data, "--select", work.selection, **options)


def assert_whole(data):
    for path in (p for name in ("published", "records", "tables") for p in data.glob(f"{name}/**/[!.]*.*")):
        if path.suffix == ".parquet":
            pq.read_table(path)
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        elif path.suffix == ".html":
            assert path.read_text().rstrip().endswith("</html>")


def assert_same_records(data, demo, work):
    for sql in RECORDS if work is DAILY else (*RECORDS, WEEKS):
        assert query(data, sql).equals(query(demo, sql))


def assert_recovers(data, demo, work):
    assert_whole(data)
    before = query(data, "FROM decisions")
    run(data, work)
    assert len(before.merge(query(data, "FROM decisions"))) == len(before)
    assert_same_records(data, demo, work)
    assert not list(data.rglob("*.partial"))
    voidly("check", "--data", data)


@pytest.mark.parametrize("seed", range(10))
def test_a_killed_run_loses_nothing_and_the_next_succeeds(demo, demo_copy, seed):
    work = EVERYTHING if seed % 10 == 9 else (GATE, DAILY)[seed % 2]
    data = undo(demo_copy, work)
    chance = random.Random(seed)
    moment = (chance.randint(1, work.renames), chance.uniform(0, 0.05))
    command = [sys.executable, "-c", DOOMED, *moment, "run", "--data", data, "--select", work.selection]
    assert subprocess.run(list(map(str, command)), capture_output=True).returncode == -signal.SIGKILL
    assert_recovers(data, demo, work)
    with dg.DagsterInstance.from_config(str(data / "dagster_home")) as instance:
        assert not instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))


@pytest.mark.parametrize(("work", "spare_kb"), [(GATE, 0), (GATE, 100), (DAILY, 300), (DAILY, 2000)])
def test_a_full_disk_is_a_clear_error_and_the_next_run_succeeds(demo, demo_copy, tmp_path, work, spare_kb):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("this user may not mount a small disk to fill")
    try:
        data, filler = shutil.copytree(undo(demo_copy, work), disk / "data"), disk / "filler"
        filler.write_bytes(bytes(shutil.disk_usage(disk).free - spare_kb * 1024))
        done = run(data, work, check=False)
        assert done.returncode == 1
        assert "No space left" in done.stderr or "disk is full" in done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        filler.unlink()
        assert_recovers(data, demo, work)
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("work", [GATE, DAILY])
def test_two_runs_at_once_both_finish_while_a_reader_queries(demo, demo_copy, work):
    data = undo(demo_copy, work)
    days = query(demo, "SELECT count(*) FROM country_day").iloc[0, 0]
    with ThreadPoolExecutor(2) as pool:
        runs, reads = [pool.submit(run, data, work) for _ in range(2)], 0
        while not all(future.done() for future in runs):
            counted = voidly(
                "sql", "--data", data, "SELECT count(*), (SELECT count(*) FROM forecasts) FROM country_day"
            )
            assert counted.stdout.splitlines()[1].startswith(f"{days},")
            reads += 1
    assert reads > 1
    assert sum("Waiting for another run" in future.result().stderr for future in runs) == 1
    assert_same_records(data, demo, work)
