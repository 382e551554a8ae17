import shutil

import pytest

from voidly_assets_tests.records.desk import Desk


@pytest.fixture(scope="session")
def first_week(tmp_path_factory):
    desk = Desk.new(tmp_path_factory.mktemp("desk"))
    desk.run()
    return desk


@pytest.fixture
def desk(first_week, tmp_path):
    """After its first weekly run."""
    return Desk(shutil.copytree(first_week.data, tmp_path / "data"))
