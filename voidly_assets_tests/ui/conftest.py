import pytest

from voidly_assets_tests.ui.deployment import Deployment


@pytest.fixture
def ui(demo_copy):
    with Deployment.on(demo_copy) as deployment:
        yield deployment


@pytest.fixture
def empty(tmp_path):
    with Deployment.on(tmp_path) as deployment:
        yield deployment
