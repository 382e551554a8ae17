import pytest

from voidly_assets_tests.support import scratch_run


@pytest.fixture
def run(tmp_path):
    return scratch_run(tmp_path, {"backtest": {"draws": 100}}, simulated=True)
