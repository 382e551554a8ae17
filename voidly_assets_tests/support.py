"""Shared by the tests: where real data lies, and a run in a scratch folder."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store
from voidly_assets.tables import all_tables

REAL = Path(__file__).parents[2] / "shared" / "real"
needs_real = pytest.mark.skipif(not REAL.is_dir(), reason="the real data is not beside the checkout")

OPEN_COUNTRIES = re.findall(r"\w+", "AR AU CA CL CZ DE DK EE ES FI GB GR JP LV NL NO NZ PL RO SE SI TW US UY")
"""For counting false incidents, and for no rule."""


def scratch_run(folder, settings=None, **options):
    options.setdefault("inbox", folder / "inbox")
    return Run(Store(folder, folder), Settings.model_validate(settings or {}), **options)


SMALL_WORLD = """
[demo]
countries = 12
days = 400
networks = 300

[backtest]
folds = 2
fold_days = 90
draws = 200
placebo_draws = 1
placebo_days = 90
"""


def voidly(*arguments, check=True):
    """The installed command, as a user runs it."""
    command = [Path(sys.executable).with_name("voidly"), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def query(data, sql):
    return Store(data, data).connect(all_tables()).sql(sql).df()
