"""What can be checked of the deployment without a container engine, and its page's commands."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from dagster._config import validate_config
from dagster._core.instance.config import dagster_instance_config_schema

from voidly_assets_tests.records.desk import TARGET, Desk

ROOT, BIN = Path(__file__).parents[1], Path(sys.executable).parent
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def test_every_published_port_is_on_loopback():
    ports = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert ports == ["127.0.0.1:3000:3000", "127.0.0.1:8000:8000"]


@pytest.mark.slow
@pytest.mark.parametrize("service", ["ui", "daemon", "api"])
def test_each_service_has_a_command_that_takes_its_options(service):
    program, *arguments = shlex.split(SERVICES[service]["command"])
    subprocess.run([BIN / program, *arguments, "--help"], check=True, capture_output=True)


def test_the_image_is_built_from_files_that_exist_and_are_not_ignored():
    copied = re.findall(r"^COPY (?:--\S+ )?(.*) \S+$", (ROOT / "Dockerfile").read_text(), re.M)
    kept = (ROOT / ".dockerignore").read_text().split()
    for source in " ".join(copied).split():
        assert (ROOT / source).exists() and f"!{Path(source).parts[0]}" in kept


def test_dagster_takes_the_configuration_which_is_the_usual_one_on_postgres():
    usual, deployed = (
        yaml.safe_load((ROOT / folder / "dagster.yaml").read_text())
        for folder in ("voidly_assets/definitions", "deploy")
    )
    assert validate_config(dagster_instance_config_schema(), deployed).success
    assert deployed.pop("storage")["postgres"] and deployed == usual


@pytest.mark.slow
def test_the_commands_to_back_up_restore_and_upgrade_work_on_an_old_folder(tmp_path):
    data, restored = Desk(tmp_path / "data"), Desk(tmp_path / "restored")
    shutil.unpack_archive(
        ROOT / "voidly_assets_tests/records/format_1_simulated.tar.xz", data.data, filter="data"
    )
    before = {path.relative_to(data.data): content for path, content in data.contents("records").items()}
    variables = {"DATA": data.data, "RESTORED": restored.data, "BACKUP": tmp_path / "backup.tar.gz"}
    variables |= {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    for commands in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S):
        subprocess.run(["sh", "-ec", commands], check=True, env=variables)
    for desk in (data, restored):
        assert all((desk.data / path).read_bytes() == content for path, content in before.items())
    for sql in ("FROM country_day ORDER BY ALL", f"FROM champions WHERE target = '{TARGET}'"):
        assert len(data.query(sql)) and restored.query(sql).equals(data.query(sql))
