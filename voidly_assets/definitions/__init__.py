"""The only package, beside the command line, that imports Dagster."""

import os
from pathlib import Path

import dagster as dg

from voidly_assets.definitions.build import build_definitions
from voidly_assets.folder import DATA_VARIABLE, DEFAULT_DATA


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(Path(os.environ.get(DATA_VARIABLE, DEFAULT_DATA)))
