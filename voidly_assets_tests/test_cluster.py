"""The same graph on PostgreSQL and Dask, all on loopback."""

import glob
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from voidly_assets_tests.support import SMALL_WORLD, query, voidly

psycopg2 = pytest.importorskip("psycopg2", reason="the cluster extra is not installed")
INITDB = shutil.which("initdb") or next(iter(glob.glob("/usr/lib/postgresql/*/bin/initdb")), None)
pytestmark = pytest.mark.skipif(not INITDB and not os.environ.get("CI"), reason="PostgreSQL is not installed")
DASK = Path(sys.executable).with_name("dask")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        process.terminate()
        process.wait(30)


def connect(url):
    for _ in range(100):
        try:
            return psycopg2.connect(url)
        except psycopg2.OperationalError:
            time.sleep(0.2)
    return psycopg2.connect(url)


@pytest.fixture
def postgres():
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        # PostgreSQL refuses to run as root.
        options = {"cwd": folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        shutil.chown(folder, options.get("user", os.geteuid()))
        subprocess.run(
            [INITDB, "-D", "db", "-U", "dagster", "-A", "trust", "-E", "UTF8", "-N"], check=True, **options
        )
        server = Path(INITDB).resolve().with_name("postgres")
        with running(server, "-D", "db", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F", **options):
            url = f"postgresql://dagster@127.0.0.1:{port}/postgres"
            connect(url).close()
            yield url


@pytest.fixture
def scheduler(tmp_path):
    port = free_port()
    address, local = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as servers:
        servers.enter_context(running(DASK, "scheduler", "--port", port, *local, cwd=tmp_path))
        for _ in range(2):
            worker = running(DASK, "worker", address, "--nthreads", 1, "--no-nanny", *local, cwd=tmp_path)
            servers.enter_context(worker)
        yield address


@pytest.mark.slow
def test_a_cluster_makes_the_same_decisions(demo, tmp_path, postgres, scheduler):
    data = tmp_path / "data"
    (data / "dagster_home").mkdir(parents=True)
    (data / "voidly.toml").write_text(
        f'{SMALL_WORLD}[run]\nexecutor = "dask"\ndask_scheduler = "{scheduler}"\n'
    )
    instance = {
        "telemetry": {"enabled": False},
        "storage": {"postgres": {"postgres_url": postgres.replace("://", "+psycopg2://")}},
    }
    (data / "dagster_home" / "dagster.yaml").write_text(json.dumps(instance))
    voidly("run", "--demo", "--data", data, "--select", "*champions,*asn_decision")

    decisions = "SELECT decision_id, challenger, verdict, published_verdict FROM decisions ORDER BY ALL"
    assert len(query(data, decisions)) >= 8
    assert query(data, decisions).equals(query(demo, decisions))
    with closing(connect(postgres)) as database, database.cursor() as cursor:
        cursor.execute("SELECT status FROM runs")
        assert cursor.fetchall() == [("SUCCESS",)]
        cursor.execute("SELECT event FROM event_logs WHERE dagster_event_type = 'STEP_SUCCESS'")
        assert len({json.loads(event)["dagster_event"]["pid"] for (event,) in cursor}) == 2
