"""Shared by the tests: where real data lies, and a run in a scratch folder."""

from pathlib import Path

import pytest

from voidly_assets.pipeline.step import Run
from voidly_assets.settings import Settings
from voidly_assets.store import Store

REAL = Path(__file__).parents[2] / "shared" / "real"
needs_real = pytest.mark.skipif(not REAL.is_dir(), reason="the real data is not beside the checkout")


def scratch_run(folder, settings=None, **options):
    options.setdefault("inbox", folder / "inbox")
    return Run(Store(folder, folder), Settings.model_validate(settings or {}), **options)
