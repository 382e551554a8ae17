"""Whether the records, and the raw files that they name, are whole."""

import json

from voidly_assets.files import file_hash
from voidly_assets.store import Store
from voidly_assets.tables.gate import DECISIONS
from voidly_assets.tables.runs import RAW_FILE_CHANGES


def check(store: Store) -> list[str]:
    """Each thing that is wrong, by name."""
    with store.journal.locked():
        if problems := store.journal.problems():
            return problems
    named = dict(store.relation(RAW_FILE_CHANGES).project("sha256, path").fetchall())
    for (text,) in store.relation(DECISIONS).project("record").fetchall():
        record = json.loads(text)
        named |= {file["sha256"]: file["path"] for file in record.get("raw_files", ())}
        named |= {sha256: path for path, sha256 in record.get("model_files", {}).items()}
    unnamed = {path.name: "an earlier file" for path in store.data.glob("raw/*/[!.]*")}
    return damaged_raw_files(store, unnamed | named)


def damaged_raw_files(store: Store, paths: dict[str, str]) -> list[str]:
    """`paths` has each file's name in the inbox, by its hash."""
    return [
        f"{path}, kept as {copy}, {'has been altered' if copy.exists() else 'is missing'}"
        for sha256, path in paths.items()
        if not (copy := store.raw_file(sha256)).exists() or file_hash(copy) != sha256
    ]
