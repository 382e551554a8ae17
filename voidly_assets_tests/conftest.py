"""One small simulated world, run once through the real command and shared by every test."""

import os
import shutil

import pytest
from filelock import FileLock

from voidly_assets_tests.support import SMALL_WORLD, voidly


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A data folder after `voidly run --demo`. Read it only; `demo_copy` may be changed."""
    root = tmp_path_factory.getbasetemp()
    data = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "demo"
    with FileLock(f"{data}.lock"):
        if not (data / "output.txt").exists():
            data.mkdir(exist_ok=True)
            (data / "voidly.toml").write_text(SMALL_WORLD)
            done = voidly("run", "--demo", "--data", data)
            (data / "output.txt").write_text(done.stderr + done.stdout)
    return data


@pytest.fixture
def demo_copy(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "data")
