"""Writing a published JSON document."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from voidly_assets.files import write_json
from voidly_assets.pipeline.step import Run
from voidly_assets.sources import credits_for
from voidly_assets.tables.evidence import RAW_FILES


def publish(run: Run, name: str, document: Mapping[str, Any]) -> None:
    """Strict JSON, stamped with its day, whether it is simulated, and whom to credit."""
    paths = [file["path"] for file in run.store.rows(RAW_FILES)]
    credits = [] if run.simulated else [asdict(credit) for credit in credits_for(paths)]
    write_json(run.store.published / name, {**run.stamp(), **document, "credits": credits})
