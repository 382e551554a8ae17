"""The built wheel, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from voidly_assets_tests.support import SMALL_WORLD

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_runs_the_demo_and_loads_in_dagster(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "voidly_assets", source / "voidly_assets")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    (wheel,) = (source / "dist").glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "voidly.toml").write_text(SMALL_WORLD)
    environment = os.environ | {"PYTHONPATH": str(site), "VOIDLY_DATA": "data", "DAGSTER_HOME": str(tmp_path)}

    def tool(name, *arguments):
        command = [Path(sys.executable).with_name(name), *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True
        )

    assert tool("python", "-c", "import voidly_assets as v; print(v.__file__)").stdout.startswith(str(site))
    assert "Report:" in tool("voidly", "run", "--demo").stdout
    assert "champions" in tool("dagster", "asset", "list", "-m", "voidly_assets.definitions").stdout.split()
