"""Reading and tidying `published/`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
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


def grouped(rows: Iterable[Document], key: str) -> defaultdict[str, list[Document]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def without(document: Document, *fields: str) -> Document:
    return {field: value for field, value in document.items() if field not in fields}


def read_if_published(path: Path) -> Document | None:
    return read_json(path) if path.exists() else None


def remove_others(folder: Path, kept: Collection[str]) -> None:
    """Call it last, once nothing links to what goes. `x-rules.csv` is kept with `x`."""
    for path in folder.glob("[!.]*.*"):
        if path.stem not in kept and path.stem.partition("-")[0] not in kept:
            path.unlink()


def skill_document(published: Path) -> Document:
    """The onset-skill sidecar, which is empty until models have been trained."""
    return read_if_published(published / names.ONSET_SKILL) or {"as_of": None, "models": {}, "not_scored": []}
