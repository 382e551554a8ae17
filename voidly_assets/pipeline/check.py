"""Whether the records, and the raw files that they name, are whole."""

import json

from voidly_assets.raw_archive import damaged_raw_files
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
    unnamed = {path.stem: "an earlier file" for path in store.data.glob("raw/*/[!.]*")}
    return damaged_raw_files(store, unnamed | named)
