"""Censorship forecasts, and whether to believe them."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voidly_assets.notebook import DataFolder

__version__ = "0.2.0"


def open(path: str | Path) -> "DataFolder":
    """A data folder or a trial's workspace, to read in Python."""
    from voidly_assets.notebook import DataFolder

    return DataFolder(path)
