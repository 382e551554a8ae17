"""Reading and tidying `published/`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from voidly_assets.files import plain, read_json
from voidly_assets.publish import names

Document = dict[str, Any]


def records(rows: DuckDBPyRelation) -> list[Document]:
    """In JSON's types."""
    found: list[Document] = plain(rows.to_arrow_table().to_pylist())
    return found


def read_if_published(path: Path) -> Document | None:
    return read_json(path) if path.exists() else None


def remove_others(folder: Path, kept: Collection[str]) -> None:
    """Call it last, once nothing links to what goes."""
    for path in folder.glob("[!.]*.*"):
        if path.stem not in kept:
            path.unlink()


def skill_document(published: Path) -> Document:
    """The onset-skill sidecar, which is empty until models have been trained."""
    return read_if_published(published / names.ONSET_SKILL) or {"as_of": None, "models": {}, "not_scored": []}
